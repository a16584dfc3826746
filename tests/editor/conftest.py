import asyncio
import os
import re
import sys

import pytest

PATIENCE = 120


def units(text, encoding):
    codec, size = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}[encoding]
    return len(text.encode(codec, "surrogatepass")) // size


class Editor:
    """pygls's client, talking to `ruledsl lsp` in a process of its own. `‸` in a text marks the cursor."""

    def __init__(self, encoding):
        from lsprotocol import types
        from pygls.lsp.client import LanguageClient

        self.types, self.encoding = types, encoding
        self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        self.client = LanguageClient("test", "1")
        self.texts, self.published, self.version = {}, {}, 0

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[params.uri] = params

        self.wait(self.client.start_io(sys.executable, "-m", "ruledsl", "lsp", "--stdio", env=os.environ))
        general = types.GeneralClientCapabilities(position_encodings=[encoding])
        self.wait(
            self.client.initialize_async(types.InitializeParams(types.ClientCapabilities(general=general)))
        )
        self.client.initialized(types.InitializedParams())

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE))

    def type(self, path, text):
        """Open a file with this text, or change it to that."""
        types, uri = self.types, path if isinstance(path, str) else path.as_uri()
        before, _, after = text.partition("‸")
        lines = re.split(r"\r\n?|\n", before)
        self.uri, self.cursor = uri, types.Position(len(lines) - 1, units(lines[-1], self.encoding))
        self.version += 1
        if uri in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.version, uri)
            change = types.TextDocumentContentChangeWholeDocument(before + after)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(uri, "ruledsl", self.version, before + after)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri] = before + after
        self.published.clear()
        return self

    def close(self, uri):
        del self.texts[uri]
        self.published.clear()
        document = self.types.TextDocumentIdentifier(uri)
        self.client.text_document_did_close(self.types.DidCloseTextDocumentParams(document))

    def diagnostics(self, path=None):
        uri = path.as_uri() if path else self.uri

        async def arrival():
            while uri not in self.published or (not path and self.published[uri].version != self.version):
                await asyncio.sleep(0.005)

        self.wait(arrival())
        return list(self.published[uri].diagnostics)

    def ask(self, request, **more):
        """Send `textDocument/<request>` about the file last typed in."""
        method = f"textDocument/{request}"
        kind = self.types.METHOD_TO_TYPES[method][2]
        if request in ("hover", "completion", "definition"):
            more["position"] = self.cursor
        params = kind(text_document=self.types.TextDocumentIdentifier(self.uri), **more)
        return self.wait(self.client.protocol.send_request_async(method, params))

    def offset(self, text, position):
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", text)
        line = lines[position.line]
        column = [units(line[:n], self.encoding) for n in range(len(line) + 1)].index(position.character)
        return len("".join(lines[: position.line])) + column

    def at(self, place, text=None):
        """The text in a range."""
        text = text or self.texts[self.uri]
        return text[self.offset(text, place.start) : self.offset(text, place.end)]

    def edited(self, edit):
        text = self.texts[self.uri]
        start, end = self.offset(text, edit.range.start), self.offset(text, edit.range.end)
        return text[:start] + edit.new_text + text[end:]

    def quit(self):
        asyncio.set_event_loop(self.loop)
        self.wait(self.client.shutdown_async(None))
        self.client.exit(None)
        errors = self.wait(self.client._server.stderr.read())
        self.wait(self.client.stop())
        self.loop.close()
        assert errors.decode() == ""


@pytest.fixture(scope="session")
def _editors():
    pytest.importorskip("pygls")
    started = {}
    yield started
    for each in started.values():
        each.quit()


@pytest.fixture
def editor(_editors, request):
    encoding = getattr(request, "param", "utf-16")
    if encoding not in _editors:
        _editors[encoding] = Editor(encoding)
    editor = _editors[encoding]
    asyncio.set_event_loop(editor.loop)
    yield editor
    for uri in list(editor.texts):
        editor.close(uri)
    asyncio.set_event_loop(None)
