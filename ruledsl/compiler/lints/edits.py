"""Merges, links and drops that come too early or too late for the other rules."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ruledsl.compiler import ir
from ruledsl.compiler.lints.blockers import Blockers, Leaf
from ruledsl.compiler.lints.context import LintContext, Staged, warning
from ruledsl.compiler.survey import crossed, given_values, used_names
from ruledsl.syntax.ast import NEXT, Word
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic

ANY = None


def check_merged(context: LintContext) -> Iterator[Diagnostic]:
    """Steps that need an edge which a merge has always hidden by then."""
    # For each label, the first merge that leaves no edge with it.
    merges: dict[str, Staged[ir.Rule]] = {}
    for each in _in_running_order(context):
        if isinstance(each.statement.action, ir.Merge) and each.statement.name.text not in context.overridden:
            merges |= dict.fromkeys(_always_merged(each) - merges.keys(), each)
    if not merges or context.enhanced:
        return

    # An edit of the parse can bring a label back.
    for name, word in given_values(context.program.rules):
        for label in () if name != "dep" else spellings(word.text) if word else [*merges]:
            merges.pop(label, None)

    def hidden(edits: int, leaf: Leaf) -> bool:
        labels = leaf.values if isinstance(leaf, ir.Edge) else None
        if labels is None or labels.regexes or not merges.keys() >= labels.words:
            return False
        return all(merges[each].edits < edits < context.linked.get(each, edits + 1) for each in labels.words)

    for each in context.rules:
        blockers = Blockers(partial(hidden, each.edits))
        for pattern in (pattern for pattern in each.subpatterns if not pattern.in_unless):
            for step in pattern.graph.needs:
                edges = (
                    edge.values for edge in blockers.of(step) if isinstance(edge, ir.Edge) and edge.values
                )
                if label := min(
                    (spellings(word)[0] for labels in edges for word in labels.words), default=""
                ):
                    merge = merges[label].statement
                    message = (
                        f"`{merge.name.text}` has merged every `{ir.unqualified(label)}` edge by now, "
                        f"{pattern.outcome}"
                    )
                    hint = f"give this rule a priority above {merge.priority}, or narrow the merge"
                    yield warning("merged-edge", message, step.span, hint)
                    break


def _always_merged(each: Staged[ir.Rule]) -> set[str]:
    graph = each.graph
    steps = graph.path.steps if graph.path else graph.steps
    if (
        len(steps) != 1
        or any(graph.tests.values())
        or graph.maybes
        or graph.unlesses
        or graph.premise.conditions
    ):
        return set()
    if not graph.path and len({name.text for name in used_names(each.statement)} or graph.names) != 2:
        return set()
    return _single_edges(steps[0]) - {NEXT}


def _single_edges(path: ir.Path) -> set[str]:
    """The labels of which any one edge is a whole walk of the path."""
    match path:
        case ir.Edge() if path.values:
            return set(path.values.words)
        case ir.Repeat() if path.least <= 1:
            return _single_edges(path.body)
        case ir.Alternation():
            return set().union(*map(_single_edges, path.branches))
    return set()


def check_linked(context: LintContext) -> Iterator[Diagnostic]:
    """Steps along a label that only links have, taken where there is no such link."""
    names = context.program.names
    makers: dict[str, ir.Rule] = {}
    for rule in (each.statement for each in _in_running_order(context)):
        if (
            isinstance(rule.action, ir.Link)
            and rule.action.written.text not in context.program.declared_labels
        ):
            makers.setdefault(rule.action.label, rule)

    def first_maker(word: Word) -> ir.Rule | None:
        reference = context.program.references.get(word.span)
        if not reference or reference.plain or any(each.kind != "link" for each in reference.symbols):
            return None
        rules = filter(None, (makers.get(names.key(each)) for each in reference.symbols))
        return min(rules, key=lambda rule: rule.stage, default=None)

    for rule in context.survey.rules if makers else ():
        parse_only = not follows_links(rule)
        unmade = {label for label, maker in makers.items() if parse_only or maker.stage >= rule.stage}
        for edge in _edges(context, rule) if unmade else ():
            if not edge.labels or unmade.isdisjoint(edge.labels.values.words):
                continue
            late = [
                (word, maker)
                for word in edge.labels.words
                if (maker := first_maker(word)) and (parse_only or maker.stage >= rule.stage)
            ]
            # A `$name` may serve rules on both sides of the link.
            own = [each for each in late if rule.span.holds(each[0].span)]
            hopeless = len(late) == len(edge.labels.items) and not edge.partial
            for word, maker in own or late[:hopeless]:
                if parse_only:
                    message = f"a `path` merge follows no links, and only links have the label `{word.text}`"
                    hint = f"name the nodes: `a >{word.span.text} b -> merge`"
                else:
                    message = (
                        f"`{rule.name.text}` runs before there is any `{word.text}` link: "
                        f"`{maker.name.text}` makes the first at priority {maker.priority}"
                    )
                    below = "below" if isinstance(rule.action, ir.Link) else "of at most"
                    hint = f"give this rule a priority {below} {maker.priority}"
                    if maker is rule:
                        hint = "a rule does not see its own links; to go further, repeat a step with `+`"
                yield warning("unmade-link", message, word.span if own else rule.name.span, hint)


def _edges(context: LintContext, rule: ir.Rule) -> Iterator[ir.Edge]:
    """The edges that a rule itself follows, as written. A `path` merge's tests are no part of its path."""
    if not follows_links(rule):
        return (each for each in crossed(rule.premise) if isinstance(each, ir.Edge))
    # The `with` and `without` of a phrase only filter.
    phrases = context.survey.find(ir.Phrase, rule)
    filters = {id(kind) for phrase in phrases for kind in (*(phrase.keep or ()), *phrase.omit)}
    edges = (edge for edge in context.survey.find(ir.Edge, rule) if id(edge) not in filters)
    return (each for edge in edges for each in edge.written)


def follows_links(rule: ir.Rule) -> bool:
    path = rule.premise.simple_path
    return path is None or path.follows_links


def check_seen(context: LintContext) -> Iterator[Diagnostic]:
    """Edits that change no triple. What a library does is for the rules of those who use it."""
    edits = [e for e in context.rules if not _counts(e.statement) and context.in_main_file(e.statement.span)]
    if context.library or not edits:
        return
    last = max(each.edits for each in context.all_rules if _counts(each.statement))
    # The last graph in which some rule follows a link with this label, or with any.
    followed: dict[str | None, int] = {}
    for each in _in_running_order(context) if context.linked else ():
        followed.update(dict.fromkeys(_link_labels(context, each.statement), each.edits))
    for each in edits:
        rule, action = each.statement, each.statement.action
        if each.edits >= last:
            message = f"no `extract` rule runs after this {rule.kind}, so it changes no triple"
            hint = "rules run from the highest priority down; raise this one's"
            yield warning("unseen-edit", message, action.span, hint)
        elif (
            isinstance(action, ir.Link) and max(followed.get(k, 0) for k in (action.label, ANY)) <= each.edits
        ):
            message = f"no later rule follows a `{action.written.text}` link"
            hint = "links of one priority don't see each other, and a `path` merge follows none"
            yield warning("unseen-edit", message, action.span, hint)


def _link_labels(context: LintContext, rule: ir.Rule) -> Iterator[str | None]:
    """The labels of the links that could change what a rule does."""
    path, survey = rule.premise.simple_path, context.survey
    if follows_links(rule):
        edges = list(_edges(context, rule))
    else:
        edges = [edge for test in survey.find(ir.Has, rule) for edge in ir.find(test, ir.Edge)]
    for labels in (edge.values for edge in edges if not edge.parse_only):
        yield from labels.words if labels and not labels.regexes else [ANY]
    if path and path.form == "with" and path.follows_links:
        yield ANY  # Around its steps, it takes any edge.
    for follows in (definition.follows for definition in survey.callees(rule)):
        yield from [ANY] if follows is None else follows


def _in_running_order(context: LintContext) -> list[Staged[ir.Rule]]:
    return sorted(context.all_rules, key=lambda each: each.edits)


def _counts(rule: ir.Rule) -> bool:
    """Whether a rule's matches bear on the triples by themselves."""
    return isinstance(rule.action, ir.Extract) or bool(rule.overrides)
