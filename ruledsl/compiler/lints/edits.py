"""Merges, links and drops that come too early or too late for the other rules."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl.compiler.lints.moves import Move
from ruledsl.compiler.lints.study import Studied, Study, warning
from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.schemes import schemes_of
from ruledsl.syntax.source import Diagnostic

ANY = None


def check_merged(study: Study) -> Iterator[Diagnostic]:
    """Steps that need an edge which a merge has always hidden by then."""
    # For each label, the first merge that leaves no edge with it.
    merges: dict[str, Studied] = {}
    for each in sorted(study.all_rules, key=lambda each: each.graph):
        if isinstance(each.rule.action, ast.Merge) and each.rule.name.text not in study.overridden:
            merges |= dict.fromkeys(_always_merged(study, each) - merges.keys(), each)
    if not merges or study.enhanced:
        return

    def hidden(move: Move, graph: int) -> str | None:
        """A label that the move cannot do without, and that no edge has any more."""
        if not move.least:
            return None
        if move.branches:
            found = [
                min(filter(None, (hidden(m, graph) for m in branch if isinstance(m, Move))), default="")
                for branch in move.branches
            ]
            return min(found) or None
        if move.labels is None or move.labels.regexes or not merges.keys() >= move.labels.words:
            return None
        gone = all(
            merges[label].graph < graph < study.linked.get(label, graph + 1) for label in move.labels.words
        )
        return min(move.labels.words) if gone else None

    for _, _, shape, graph in study.rules:
        for clause in (clause for clause in study.clauses(shape) if not clause.in_unless):
            for move, span in study.steps(clause.shape):
                if label := hidden(move, graph):
                    merge = merges[label].rule
                    message = f"`{merge.name.text}` has merged every `{label}` edge by now, {clause.outcome}"
                    hint = f"give this rule a priority above {merge.priority}, or narrow the merge"
                    yield warning("merged-edge", message, span, hint)
                    break


def _always_merged(study: Study, each: Studied) -> set[str]:
    premise, shape = each.rule.premise, each.shape
    moves = [move for move, _ in study.steps(shape)]
    if len(moves) != 1 or any(shape.tests.values()) or shape.maybes or shape.unlesses or shape.orders:
        return set()
    if isinstance(premise, ast.Pattern):
        merged = {name.text for name in each.parts.used} or shape.names
        if len(merged) != 2:
            return set()
    return _single_edges(moves[0]) - {ast.NEXT}


def _single_edges(move: Move) -> set[str]:
    """The labels of which any one edge is a whole route of the move."""
    if move.least > 1 or move.tests:
        return set()
    alone = (branch[0] for branch in move.branches if len(branch) == 1)
    inner = (_single_edges(item) for item in alone if isinstance(item, Move))
    return set(move.labels.words if move.labels else ()).union(*inner)


def check_linked(study: Study) -> Iterator[Diagnostic]:
    """Steps along a label that only links have, taken where there is no such link."""
    declared = study.program.declared_labels
    makers: dict[str, ast.Rule] = {}
    for rule in sorted(study.program.written, key=lambda rule: rule.stage):
        if isinstance(rule.action, ast.Link):
            label = rule.action.label.text
            if not schemes_of(label) and label not in declared:
                makers.setdefault(label, rule)
    for rule, parts, _, _ in study.rules if makers else ():
        parse_only = isinstance(rule.premise, ast.Path) and isinstance(rule.action, ast.Merge)
        unmade = {label for label, maker in makers.items() if parse_only or maker.stage >= rule.stage}
        choices = [*(edge.labels or () for edge in parts.edges), *(phrase.route for phrase in parts.phrases)]
        for choice in choices if unmade else ():
            words = [word for word in choice if isinstance(word, ast.Word) and word.text in unmade]
            # A `$name` may serve rules on both sides of the link.
            own = [word for word in words if rule.span.holds(word.span)]
            for word in own or (words[:1] if len(words) == len(choice) else ()):
                maker = makers[word.text]
                if parse_only:
                    message = f"a `path` merge follows no links, and only links have the label `{word.text}`"
                    hint = f"name the nodes: `a >{word.span.text} b -> merge`"
                else:
                    message = (
                        f"`{rule.name.text}` runs before there is any `{word.text}` link: "
                        f"`{maker.name.text}` makes the first at priority {maker.priority}"
                    )
                    below = "below" if isinstance(rule.action, ast.Link) else "of at most"
                    hint = f"give this rule a priority {below} {maker.priority}"
                    if maker is rule:
                        hint = "a rule does not see its own links; to go further, repeat a step with `+`"
                yield warning("unmade-link", message, word.span if own else rule.name.span, hint)


def check_seen(study: Study) -> Iterator[Diagnostic]:
    """Edits that change no triple. What a library does is for the rules of those who use it."""
    if study.library:
        return
    last = max(each.graph for each in study.all_rules if _counts(each.rule))
    # The last graph in which some rule follows a link with this label, or with any.
    followed: dict[str | None, int] = {}
    for rule, parts, _, graph in sorted(study.all_rules, key=lambda each: each.graph) if study.linked else ():
        if isinstance(rule.premise, ast.Pattern) or not isinstance(rule.action, ast.Merge):
            routes = [phrase.route for phrase in parts.phrases if phrase.route]
            # Around its steps, `path with` takes any edge.
            open_ = [None] if isinstance(rule.premise, ast.Path) and rule.premise.form == "with" else []
            for choice in [*(edge.labels for edge in parts.edges), *routes, *open_]:
                options = choice and study.normal.options(choice)
                labels = options.words if options and not options.regexes else (ANY,)
                followed.update(dict.fromkeys(labels, graph))
    for rule, _, _, graph in study.rules:
        if _counts(rule) or not study.in_main_file(rule):
            continue
        kind = type(rule.action).__name__.lower()
        if graph >= last:
            message = f"no `extract` rule runs after this {kind}, so it changes no triple"
            hint = "rules run from the highest priority down; raise this one's"
            yield warning("unseen-edit", message, rule.action.span, hint)
        elif isinstance(rule.action, ast.Link):
            label = rule.action.label.text
            if max(followed.get(spellings(label)[0], 0), followed.get(ANY, 0)) <= graph:
                message = f"no later rule follows a `{label}` link"
                hint = "links of one priority don't see each other, and a `path` merge follows none"
                yield warning("unseen-edit", message, rule.action.span, hint)


def _counts(rule: ast.Rule) -> bool:
    """Whether a rule's matches bear on the triples by themselves."""
    return isinstance(rule.action, ast.Extract) or bool(rule.overrides)
