"""Uses the console over HTTP as a browser without JavaScript does: it follows links and submits real forms."""

from urllib.parse import urljoin

import aiohttp
import lxml.html


class Page:
    def __init__(self, client, response, html):
        self.client, self.html = client, html
        self.status, self.headers, self.url = response.status, response.headers, str(response.url)
        self.tree = lxml.html.fromstring(html or "<p></p>")
        self.text = self.texts("//main")[0] if self.tree.xpath("//main") else ""
        self.error = " ".join(self.texts("//*[@role='alert']"))
        self.notice = " ".join(self.texts("//*[@role='status']"))

    def texts(self, xpath):
        return [" ".join(" ".join(element.itertext()).split()) for element in self.tree.xpath(xpath)]

    def value(self, name):
        """What the first field with this name holds."""
        return self.tree.xpath("//*[@name=$name]", name=name)[0].value.removeprefix("\n")

    async def follow(self, label):
        links = self.tree.xpath("//a[@href][contains(normalize-space(), $label)]", label=label)
        assert links, f"No link says {label!r} in: {self.text}"
        return await self.client.get(urljoin(self.url, links[0].get("href")))

    async def press(self, label, within="", **typed):
        """Press the first such button, in the innermost element that also says `within`.

        A typed value is text, a list of texts, None to clear a checkbox, or a file's (name, bytes), or a list of those.
        """
        path = "//button[starts-with(normalize-space(), $label)]"
        holders = self.tree.xpath(f"//*[contains(normalize-space(), $within)][.{path}]", label=label, within=within)
        assert holders, f"No button says {label!r} in: {self.text}"
        holder = next(one for one in holders if not set(one.iterdescendants()) & set(holders))
        button = holder.xpath(f".{path}", label=label)[0]
        form = (
            self.tree.get_element_by_id(button.get("form")) if button.get("form") else button.xpath("ancestor::form")[0]
        )
        outside = self.tree.xpath("//*[@form=$id][@name]", id=form.get("id", ""))
        assert set(typed) <= {field.get("name") for field in [*form.inputs, *outside]}, "The form has no such field"
        # A browser drops the line break that opens a text area.
        values = [(name, value.removeprefix("\n")) for name, value in form.form_values() if name not in typed]
        for name, given in typed.items():
            values += [(name, one) for one in (given if isinstance(given, list) else [given]) if one is not None]
        if button.get("name"):
            values.append((button.get("name"), button.get("value", "")))
        url = urljoin(self.url, button.get("formaction") or form.get("action", ""))
        if form.method == "GET":
            return await self.client.get(url, params=values)
        data = aiohttp.FormData()
        for name, value in values:
            if isinstance(value, tuple):
                data.add_field(name, value[1], filename=value[0])
            else:
                data.add_field(name, str(value))
        return await self.client.request("POST", url, data=data)


class Client:
    def __init__(self, base):
        self.base, self.session = base, aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))

    async def request(self, method, path, **options):
        async with self.session.request(method, urljoin(self.base, path), **options) as response:
            return Page(self, response, await response.text())

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, **fields):
        """Send a form that no page offered this person, with their own CSRF token."""
        csrf = (await self.get("/console/setup/changes")).value("csrf")
        return await self.request("POST", path, data={"csrf": csrf, **fields})
