"""Documents and slides, read by the converter library after a rewrite of what it would misread.

XML elements are matched by local name, which covers Strict files too.
"""
