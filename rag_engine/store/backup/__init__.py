"""`vouch backup` and `vouch restore`, over an ordinary connection and with an ordinary role."""

from rag_engine.store.backup.archive import Manifest
from rag_engine.store.backup.restore import restore_backup
from rag_engine.store.backup.save import back_up

__all__ = ["Manifest", "back_up", "restore_backup"]
