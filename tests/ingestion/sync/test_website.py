"""Every connection here is to a loopback server that the test started."""

import asyncio
import gzip

import pytest

from ingestion import reread
from ingestion.sync import visitor
from ingestion.sync.scope import Scope, resolve, start_address
from rag_engine.errors import VouchError
from tests.fakes.website import Website, page


@pytest.fixture
async def site():
    pages = {
        "/hr/": page("Home.", "leave", "parking#top", "/shop", "logo.png", "mailto:hr@example.com", "dead"),
        "/hr/leave": page("Leave.", "sick?utm_source=leave", "/hr/index.html"),
        "/hr/sick": page("Sick."),
        "/hr/parking": page("Parking."),
        "/shop": page("Shop."),
    }
    async with Website(pages | {"/hr/index.html": pages["/hr/"]}) as site:
        yield site


ALL = ["Home.", "Leave.", "Parking.", "Sick."]


def sitemap(site, *paths, kind="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc> {site.url}{path} </loc></{entry}>" for path in paths)
    return f'<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'


def redirect(status, to):
    return {"status": status, "headers": {"Location": to}}


async def test_a_crawl_stays_under_its_start_and_an_unchanged_page_still_leads_on(add, site):
    source = await add("website", f"{site.url}/hr/")
    assert (await source.sync()).counts == "4 added" and await source.texts() == ALL
    assert f"{site.url}/hr/sick" in {document.url for document in await source.documents()}
    assert not {"/shop", "/hr/logo.png"} & {path for path, _ in site.log}
    site.pages["/hr/sick"] = page("Sick pay.")
    del site.pages["/hr/parking"]
    assert (await source.sync()).counts == "1 updated, 2 unchanged, 1 removed"
    assert site.answered(304) == {"/hr/", "/hr/leave"}
    site.pages["/hr/leave"] = page("Leave.")
    await source.sync()
    assert await source.texts() == ["Home.", "Leave."]


async def test_robots_rules_and_noindex_are_obeyed(add, site, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(visitor.asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    source = await add("website", f"{site.url}/hr/")
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /\n\nUser-agent: Vouch\nDisallow: /*/park\nCrawl-delay: 3600"
    site.pages["/hr/dead"] = redirect(301, "/hr/parking")
    site.pages["/hr/leave"] = page("Leave.", "sick", "pay", head='<meta name="ROBOTS" content="noindex, follow">')
    site.pages["/hr/pay"] = {"text": "Pay.", "headers": {"X-Robots-Tag": "vouch: noindex"}}
    await source.sync()
    assert await source.texts() == ["Home.", "Sick."] and "/hr/parking" not in site.answered(200)
    assert 0 < max(waits) <= 10
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    assert "robots.txt forbids" in (await source.sync()).reason and len(await source.documents()) == 2


async def test_a_site_in_trouble_loses_nothing(add, site):
    source, healthy = await add("website", f"{site.url}/hr/"), dict(site.pages)
    await source.sync()
    for trouble, status in [
        ({"/robots.txt": 503}, "failed"),
        ({"/hr/": 404}, "failed"),
        ({"/hr/": page("Back soon.")}, "failed"),
        ({"/hr/": redirect(302, "/shop")}, "failed"),
        ({"/hr/leave": 500}, "partial"),
        ({"/hr/leave": 403}, "partial"),
        ({"/hr/leave": ""}, "partial"),
        ({"/hr/leave": redirect(302, "/shop")}, "partial"),
    ]:
        site.pages = healthy | trouble
        assert ((await source.sync()).status, await source.texts()) == (status, ALL), trouble
    site.pages = healthy | {"/hr/leave": 500, "/hr/sick": 410}
    assert (await source.sync()).counts == "2 unchanged, 1 removed, 1 failed"


async def test_the_page_limit_stops_a_crawl_and_deletes_nothing(add, site):
    source = await add("website", f"{site.url}/hr/", page_limit=2)
    result = await source.sync()
    assert (result.status, result.added) == ("partial", 2) and "limit of 2 pages" in result.reason
    await (await add("website", f"{site.url}/hr/", page_limit=10)).sync()
    await (await add("website", f"{site.url}/hr/", page_limit=1)).sync()
    assert await source.texts() == ALL


async def test_a_sitemap_index_gives_the_pages_and_a_missing_part_deletes_nothing(add, site):
    site.pages["/map.xml"] = sitemap(site, "/a.xml.gz", "/b.xml", "/map.xml", kind="sitemapindex", entry="sitemap")
    site.pages["/a.xml.gz"] = gzip.compress(sitemap(site, "/hr/leave", "/shop").encode())
    site.pages["/b.xml"] = sitemap(site, "/hr/parking")
    source = await add("website", f"{site.url}/map.xml")
    await source.sync()
    for broken in (503, sitemap(site, "/hr/parking")[:-20], gzip.compress(b"<urlset>")[:-9]):
        site.pages["/b.xml"] = broken
        assert (await source.sync()).status == "partial"
        assert await source.texts() == ["Leave.", "Parking.", "Shop."]
    site.pages["/b.xml"] = sitemap(site)
    assert (await source.sync()).counts == "2 unchanged, 1 removed"


async def test_a_sitemap_named_in_robots_adds_the_pages_that_nothing_links_to(add, site):
    site.pages["/robots.txt"] = f"Sitemap: {site.url}/map.xml"
    site.pages |= {"/map.xml": sitemap(site, "/hr/orphan", "/shop"), "/hr/orphan": page("Orphan.")}
    site.pages["/hr"] = redirect(301, "/hr/")
    source = await add("website", f"{site.url}/hr")
    assert (await source.sync()).status == "synced" and await source.texts() == sorted([*ALL, "Orphan."])


@pytest.mark.parametrize("address", ["https://ana:hunter2@example.com/", "https://example.com/a.html?token=hunter2"])
def test_an_address_with_a_secret_is_refused_without_repeating_it(address):
    with pytest.raises(VouchError, match="password or token") as refusal:
        start_address(address)
    assert "hunter2" not in str(refusal.value)


def test_a_site_is_one_host_under_one_path():
    start = "https://example.com/hr/index.html"
    inside = ["leave", "/hr", "http://www.example.com/hr/a.pdf", "HTTPS://EXAMPLE.COM:443/hr/b"]
    outside = ["../it", "/hrx", "%2e%2e/it", "//example.com:8443/hr/", "//example.com.example.org/hr/", "a.zip"]
    assert [link for link in inside + outside if Scope.under(start).contains(resolve(start, link))] == inside
    assert [resolve(start, link) for link in ("javascript:x()", "http://[", "file:///hr/a")] == [None] * 3


async def test_a_site_that_is_down_is_named_by_the_address_that_was_given(add, site):
    source = await add("website", f"{site.url}/hr/")
    site.pages["/robots.txt"] = 503
    reason = (await source.sync()).reason
    assert f"{site.url}/hr/" in reason and "503" in reason and "robots.txt" not in reason


async def test_better_readers_read_each_page_once_more_whatever_its_etag(add, site, monkeypatch):
    source = await add("website", f"{site.url}/hr/")
    await source.sync()
    monkeypatch.setattr(reread, "REVISION", reread.REVISION + 1)
    assert (await source.sync()).counts == "4 unchanged" and not site.answered(304)
    assert await source.services.db.all("SELECT DISTINCT reader FROM contents") == [{"reader": reread.reader()}]
    assert (await source.sync()).counts == "4 unchanged" and len(site.answered(304)) == 4
