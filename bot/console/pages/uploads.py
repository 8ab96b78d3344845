"""Adding files and links to the library, and their receipts."""

from collections import Counter
from uuid import UUID

from aiohttp import web

from bot.chat.features.documents.ownership import is_own_upload
from bot.chat.features.documents.placement import as_next_versions, place_for
from bot.chat.features.documents.receipts import begin_upload, receipts_of, run_upload
from bot.console.audience_field import chosen_audience, offered_audiences
from bot.console.routes import Action, Page
from bot.console.visit import NotFound, Upload, Visit
from ingestion.content import RawDocument
from ingestion.index import Placement
from ingestion.pipeline import Input
from ingestion.sources.limits import too_large
from rag_engine.errors import VouchError
from rag_engine.knowledge import readable_document
from rag_engine.knowledge.conflicts import load_found

_MOST_AT_ONCE = 200
_CONFLICTS_SHOWN = 10
_RECORDED = {"added": "Added a document", "updated": "Updated a document"}


async def form(visit: Visit) -> web.Response:
    return await visit.render("documents/add.html", audiences=await offered_audiences(visit))


async def add(visit: Visit) -> web.Response:
    services, operator = visit.services, visit.operator
    inputs = [_file(visit, file, file.name) for file in visit.files("files")]
    for link in visit.form.get("links", "").split():
        address = f"https://{link}" if link.lower().startswith("www.") else link
        if not address.lower().startswith(("http://", "https://")):
            raise VouchError("Each link must start with https:// or http://. Put one on each line.")
        inputs.append(services.ingester.link(address, from_chat=operator.person is not None))
    _check_names([one.source for one in inputs])
    placement = await place_for(services, operator.person, operator.conversation, await chosen_audience(visit))
    return await _start(visit, await as_next_versions(services.db, inputs, placement), placement)


async def add_version(visit: Visit) -> web.Response:
    if not (document := await readable_document(visit.services.db, visit.viewer, visit.id())):
        raise NotFound
    if not is_own_upload(document, visit.operator.person):
        raise VouchError("Only the person who uploaded a document can upload its next version.")
    if len(files := visit.files("file")) != 1:
        raise VouchError("Choose the file that is to be the new version.")
    return await _start(visit, [_file(visit, files[0], document.source)], Placement(document.origin, document.owner))


async def receipts(visit: Visit) -> web.Response:
    db = visit.services.db
    if not (found := await receipts_of(db, visit.viewer, visit.operator.person, visit.id())):
        raise NotFound("Receipts are kept for a day, and only the person who sent the files sees them.")
    raised = [conflict for receipt in found for conflict in receipt.conflicts]
    shown = await load_found(db, visit.viewer, raised[:_CONFLICTS_SHOWN])
    return await visit.render(
        "documents/receipts.html",
        receipts=found,
        counts=Counter(receipt.status for receipt in found),
        conflicts=shown,
        more_conflicts=len(raised) > _CONFLICTS_SHOWN,
    )


def _file(visit: Visit, file: Upload, source: str) -> Input:
    max_bytes = visit.services.settings.files.max_file_bytes

    async def load() -> RawDocument:
        if len(file.content) > max_bytes:
            raise too_large(file.name, max_bytes)
        return RawDocument(source, file.name, file.content)

    return Input(source, load)


def _check_names(names: list[str]) -> None:
    if not names:
        raise VouchError("Choose a file or give a link.")
    if len(names) > _MOST_AT_ONCE:
        raise VouchError(f"Add up to {_MOST_AT_ONCE} at a time. For more, add their folder or site as a source.")
    if not all(names):
        raise VouchError("A file has no name. Rename it, and choose the files again.")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise VouchError(f"{twice[0]} is there twice, and one would replace the other. Rename one, or leave it out.")


async def _start(visit: Visit, inputs: list[Input], placement: Placement) -> web.Response:
    upload = await begin_upload(visit.services.db, visit.operator.person, inputs)
    visit.background.start(_run(visit, upload, inputs, placement))
    return await visit.redirect(to=f"/console/documents/receipts/{upload}")


async def _run(visit: Visit, upload: UUID, inputs: list[Input], placement: Placement) -> None:
    for receipt in await run_upload(visit.services, upload, inputs, placement, visit.viewer):
        if receipt.status in _RECORDED:
            await visit.record(_RECORDED[receipt.status], document=receipt.document)


ROUTES = [
    Page("/documents/add", form),
    Action("/documents/add", add),
    Page("/documents/receipts/{id}", receipts),
    Action("/documents/{id}/versions", add_version),
]
