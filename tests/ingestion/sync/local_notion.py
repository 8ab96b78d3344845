"""The real Notion reader. Its addresses are constants, so this points them at the test's server."""

from llama_index.readers.notion import NotionPageReader, base


class LocalNotionReader(NotionPageReader):
    def __init__(self, server, integration_token):
        for name in ("BLOCK_CHILD_URL_TMPL", "DATABASE_URL_TMPL", "SEARCH_URL"):
            setattr(base, name, getattr(base, name).replace("https://api.notion.com", server))
        print("Readers print, too.")
        super().__init__(integration_token)
