"""The language server: the protocol's messages, each answered by one of the modules beside this one."""

from __future__ import annotations

import asyncio
import gc
import signal
import sys
from contextlib import redirect_stdout

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ruledsl import __version__
from ruledsl.editor import navigation
from ruledsl.editor.completion import completions
from ruledsl.editor.cursor import Cursor, cursor_at
from ruledsl.editor.diagnostics import published, quick_fixes
from ruledsl.editor.documents import Analysis, OpenFile, OpenFiles
from ruledsl.editor.positions import Positions
from ruledsl.editor.semantic_tokens import LEGEND, encoded_tokens
from ruledsl.syntax.formatter import format_source
from ruledsl.syntax.source import RuleError, Source, Span

# Long enough to read the keystrokes that queued up during the last check, so only the newest is checked.
PAUSE_SECONDS = 0.02


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, because pygls misplaces an edit that comes after a form feed or U+2028.
        super().__init__("ruledsl", __version__, types.TextDocumentSyncKind.Full)
        self.documents = OpenFiles()
        self._waiting: list[str] = []
        self._timer: asyncio.TimerHandle | None = None

    @property
    def positions(self) -> Positions:
        return Positions(self.workspace.position_encoding or "utf-16")

    def location(self, span: Span) -> types.Location:
        return types.Location(self.documents.uri(span.source), self.positions.range(span))

    def cursor(self, uri: str, position: types.Position) -> tuple[Analysis, Cursor | None]:
        analysis = self.documents.analysis(uri)
        source = analysis.document.source
        return analysis, cursor_at(source, self.positions.offset(source, position))

    def check_soon(self, uris: list[str]) -> None:
        self._waiting = [uri for uri in dict.fromkeys(uris + self._waiting) if uri in self.documents.open]
        if self._timer:
            self._timer.cancel()
        if self._waiting:
            self._timer = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._check_next)

    def _check_next(self) -> None:
        """One file at a time, so that requests are answered in between."""
        uri = self._waiting.pop(0)
        try:
            analysis = self.documents.analysis(uri)
            found = published(analysis, self.positions, self.location)
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, found, analysis.document.version)
            )
        finally:
            self.check_soon([])


server = Server()


def serve() -> None:
    """Speak the protocol on standard input and output until the editor says to stop."""
    # Nothing needs tidying, and unwinding would wait for the thread that reads standard input.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_DFL)
    gc.freeze()  # The protocol's many classes need not be scanned at each keystroke.
    stdout = sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        server.start_io(sys.stdin.buffer, stdout)


@server.feature(types.INITIALIZED)
def initialized(ls: Server, params: types.InitializedParams) -> None:
    workspace = ls.client_capabilities.workspace
    if workspace and (watching := workspace.did_change_watched_files) and watching.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*.rules")])
        watch = types.Registration("rule-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watch]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    ls.check_soon(ls.documents.put(OpenFile(item.uri, item.text, item.version)))


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    item = params.text_document
    text = ls.workspace.get_text_document(item.uri).source
    ls.check_soon(ls.documents.put(OpenFile(item.uri, text, item.version)))


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))
    ls.check_soon(ls.documents.close(params.text_document.uri))


@server.feature(types.TEXT_DOCUMENT_DID_SAVE, types.SaveOptions())
@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def disk_changed(ls: Server, params: object) -> None:
    ls.check_soon(ls.documents.refresh())


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    analysis = ls.documents.analysis(params.text_document.uri)
    start, end = (
        ls.positions.offset(analysis.document.source, each) for each in (params.range.start, params.range.end)
    )
    return list(quick_fixes(analysis, ls.positions, start, end))


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(list('<>[=$@."')))
def completion(ls: Server, params: types.CompletionParams) -> list[types.CompletionItem]:
    analysis = ls.documents.analysis(params.text_document.uri)
    typed, offers = completions(analysis, ls.positions.offset(analysis.document.source, params.position))
    # The `>` of an arrow opens the list too, and Enter would then pick from it.
    if params.context and params.context.trigger_character and typed.source.text.endswith("->", 0, typed.end):
        return []
    place = ls.positions.range(typed)
    return [
        types.CompletionItem(
            offer.text,
            kind=offer.kind,
            detail=offer.detail,
            documentation=_markdown(offer.documentation) if offer.documentation else None,
            text_edit=types.TextEdit(place, offer.text),
        )
        for offer in offers
    ]


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    analysis, cursor = ls.cursor(params.text_document.uri, params.position)
    if cursor and (text := navigation.hover(analysis, cursor)):
        return types.Hover(_markdown(text), ls.positions.range(cursor.token.span))
    return None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(ls: Server, params: types.DefinitionParams) -> list[types.Location]:
    analysis, cursor = ls.cursor(params.text_document.uri, params.position)
    return [ls.location(span) for span in navigation.definitions(analysis, cursor)] if cursor else []


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def symbols(ls: Server, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    return list(navigation.outline(ls.documents.analysis(params.text_document.uri), ls.positions))


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, LEGEND)
def semantic_tokens(ls: Server, params: types.SemanticTokensParams) -> types.SemanticTokens:
    return encoded_tokens(ls.documents.open[params.text_document.uri].source, ls.positions)


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    document = ls.documents.open[params.text_document.uri]
    if document.too_long:
        return []
    before = document.text.removeprefix("\ufeff")
    try:
        after = format_source(Source(document.name, before))
    except RuleError:  # The mistake is already shown.
        return []
    whole = Span(document.source, len(document.text) - len(before), len(document.source.text))
    return [types.TextEdit(ls.positions.range(whole), after)] if after != before else []


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)
