"""What the inspector asks about a tree, be it live, an earlier generation or a dropped dump."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from agentweb.core.errors import CommandError
from agentweb.core.schema import Input
from devices.screen import (
    Listing,
    Node,
    Selector,
    aim,
    find_all,
    node_at,
    parse_target,
    relocate,
    resolve,
    suggest_selectors,
)
from sessions_app.dashboard.snippets import commands_for, snippets
from sessions_app.dashboard.trees import Tree
from sessions_app.looks.audit.findings import audited_without_refs
from sessions_app.looks.audit.rules import Audit


class AskTree(Input):
    ask: Literal["tree"]


class AskElement(Input):
    ask: Literal["element"]
    node: Annotated[int, Field(ge=0)]


class AskMatches(Input):
    ask: Literal["matches"]
    selector: str


class AskSearch(Input):
    ask: Literal["search"]
    text: str


class AskAudit(Input):
    ask: Literal["audit"]


Question = Annotated[AskTree | AskElement | AskMatches | AskSearch | AskAudit, Field(discriminator="ask")]
QUESTION: TypeAdapter[Question] = TypeAdapter(Question)


@dataclass(frozen=True)
class Subject:
    tree: Tree
    # The snapshot whose refs the agent holds, which may be of another screen.
    given: Listing | None = None
    # Only an open session goes into snippets.
    session_id: str | None = None
    # Without one, they start a session on the device at this address.
    device: str | None = None

    def answer(self, question: Question) -> dict[str, Any]:
        match question:
            case AskTree():
                return {"tree": self.tree.as_json(), "refs": self.refs()}
            case AskElement():
                return self._describe(self.tree.node(question.node))
            case AskMatches():
                return {"nodes": [self.tree.id_of[node] for node in self._matches(question.selector)]}
            case AskSearch():
                return {"nodes": self.tree.search(question.text)}
            case AskAudit():
                audited = audited_without_refs(Audit(self.tree.screen, self.tree.density))
                return audited.model_dump(mode="json") | {"session_id": self.session_id}

    def refs(self) -> dict[str, Any]:
        return {
            "generation": self.given and self.given.generation,
            "held": self.given and self.tree.refs_from(self.given),
        }

    def _describe(self, node: Node) -> dict[str, Any]:
        commands = commands_for(node)
        return {
            "attributes": node.attributes(),
            "ref": self._ref_that_finds(node),
            "obstacle": self._obstacle(node),
            "commands": commands,
            "selectors": [
                {
                    "selector": selector,
                    "snippets": {
                        name: snippets(name, selector, self.session_id, self.device) for name in commands
                    },
                }
                for selector in suggest_selectors(self.tree.screen, node)
            ],
        }

    def _ref_that_finds(self, node: Node) -> str | None:
        if not self.given:
            return None
        screen, then = self.tree.screen, self.given.screen
        earlier = relocate(screen, node, then)
        return self.given.ref_of(earlier) if earlier and relocate(then, earlier, screen) is node else None

    def _obstacle(self, node: Node) -> str | None:
        try:
            aim(self.tree.screen, node)
        except CommandError as blocked:
            return blocked.message
        return None

    def _matches(self, text: str) -> list[Node]:
        """As `ui find` would list them: those of the first alternative that has any."""
        screen = self.tree.screen
        origins = {self.given.generation: self.given} if self.given else {}
        for alternative in parse_target(text).alternatives:
            if not isinstance(alternative, Selector):
                resolved = resolve(screen, parse_target(alternative.source), origins, purpose="read")
                node = resolved.node or (resolved.point and node_at(screen, *resolved.point))
                return [node] if node else []
            if nodes := find_all(screen, alternative):
                return nodes
        return []
