"""Who is looking at a page, and the decorators that decide whether they may."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRedirect

from ratings.models import EventType, Item, Rater, Scale
from recommender.engine.data.history import Kind
from recommender.engine.ranking.sources import SOURCES
from recommender.serving.lists import Reason, Recommendation
from recommender.serving.people import MAX_EVENTS, Person
from recommender.serving.predictions import Prediction, predict
from recommender.serving.shelves import find_unpopular
from recsite.pages.context import load_options

View = Callable[..., HttpResponseBase]

GENERAL_SOURCES = ("popular", "trending")
VERBS = {
    Kind.RATING: "rated",
    Kind.PURCHASE: "chose",
    Kind.CART: "picked out",
    Kind.SAVE: "saved",
    Kind.VIEW: "looked at",
}
LEADS = {
    "series": "In the same series as",
    "creator": "By the same creator as",
    "subject": "Close in subject to",
}


@dataclass
class Card:
    """An item as one viewer sees it."""

    item: Item
    scale: Scale
    is_rated: bool  # with no value, it was a purchase
    value: float | None
    is_dismissed: bool
    is_saved: bool
    prediction: Prediction | None = None
    because: Sequence[Reason] = ()
    source: str = ""  # a key of SOURCES, or "" if there is no reason to give
    list_id: str = ""  # of the served list that it is on

    @property
    def summary(self) -> str:
        return SOURCES.get(self.source, "From the catalogue")

    @property
    def is_personal(self) -> bool:
        return self.source not in ("", *GENERAL_SOURCES)

    @property
    def named_reasons(self) -> list[Reason]:
        """The strongest reason, and the second if one sentence can hold both."""
        return [reason for reason in self.because[:2] if reason.link == self.because[0].link]

    @property
    def lead(self) -> str:
        """The words before the named reasons' titles."""
        if lead := LEADS.get(self.because[0].link):
            return lead
        kinds = {reason.kind for reason in self.named_reasons}
        if kinds == {Kind.RATING, Kind.PURCHASE}:
            return "Because you chose"
        return f"Because you {VERBS[kinds.pop()] if len(kinds) == 1 else 'showed interest in'}"


class Viewer:
    def __init__(self, request: HttpRequest) -> None:
        self._user = user = request.user
        self.rater = Rater.objects.of(user) if user.is_authenticated else None

    @property
    def own_rater(self) -> Rater:
        assert self.rater, "only for views marked @for_members"
        return self.rater

    @property
    def account(self) -> User:
        assert isinstance(self._user, User), "only for views marked @for_members"
        return self._user

    @cached_property
    def person(self) -> Person:
        return Person.load(self.rater.pk if self.rater else None)

    @cached_property
    def scale(self) -> Scale:
        return Scale.load()

    @cached_property
    def _values(self) -> dict[int, float | None]:
        return {item_id: value for item_id, value, _ in self.person.ratings}

    @cached_property
    def saved_ids(self) -> set[int]:
        """The keys of all that they have saved, of which `person` has only the newest."""
        if len(newest := self.person.saved_ids) < MAX_EVENTS[EventType.SAVE]:
            return set(newest)
        return set(self.own_rater.events.filter(type=EventType.SAVE).values_list("item", flat=True))

    def make_card(self, item: Item, **more: Any) -> Card:
        if item.pk in self.person.older_ids:
            self._values.update(
                self.own_rater.ratings.filter(item=item).values_list("item", "value")
            )
        is_rated, is_dismissed = item.pk in self._values, item.pk in self.person.dismissed
        value, is_saved = self._values.get(item.pk), item.pk in self.saved_ids
        return Card(item, self.scale, is_rated, value, is_dismissed, is_saved, **more)

    def show_keys(self, item_ids: Iterable[int]) -> list[Card]:
        return self.show_items(Item.objects.in_order(list(item_ids)))

    def show_items(self, items: Iterable[Item]) -> list[Card]:
        items = list(items)
        predictions = predict(self.person, [item.pk for item in items])
        return [
            self.make_card(item, prediction=prediction if self._values else None)
            for item, prediction in zip(items, predictions, strict=True)
        ]

    def show_lists(self, *lists: Sequence[Recommendation]) -> list[list[Card]]:
        keys = [result.item.pk for results in lists for result in results]
        items = Item.objects.defer("description").in_bulk(keys)
        # The engine says "popular" of whatever has no better reason.
        last_resorts = [r.item.pk for results in lists for r in results if r.source == "popular"]
        unpopular = find_unpopular(last_resorts) if last_resorts else set()
        return [
            [
                self.make_card(
                    items[result.item.pk],
                    prediction=result.prediction if self._values else None,
                    because=result.because,
                    source="" if result.item.pk in unpopular else result.source,
                )
                for result in results
                if result.item.pk in items
            ]
            for results in lists
        ]


def for_everyone(view: View) -> View:
    """Open a view to visitors too, unless the site is private. It is passed the Viewer."""
    return _guard(view, admits_visitors=lambda request: not load_options(request).private)


def for_members(view: View) -> View:
    return _guard(view, admits_visitors=lambda request: False)


def _guard(view: View, admits_visitors: Callable[[HttpRequest], bool]) -> View:
    @vary_on_headers("HX-Request")  # or Back could show a fragment in place of its page
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.user.is_authenticated or admits_visitors(request):
            return view(request, Viewer(request), **kwargs)
        response = redirect_to_login(request.get_full_path() if request.method == "GET" else "/")
        # htmx would follow a plain redirect and put the sign-in page inside a card.
        return HttpResponseClientRedirect(response.url) if is_htmx(request) else response

    return guarded


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))
