"""Word, PowerPoint and Excel files, read from their XML.

python-docx cannot open Strict files and skips text boxes, content controls and tracked insertions. openpyxl gives no
displayed values, and no merged cells when it streams. Elements are matched by local name, which covers Strict too.
"""
