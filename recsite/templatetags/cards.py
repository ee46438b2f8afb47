import zlib
from collections.abc import Sequence
from datetime import date, datetime, time
from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from ratings.models import Item, Scale
from recommender.serving.lists import Reason
from recsite.pages.viewer import GENERAL_SOURCES, LEADS, Card

register = template.Library()

HUES = 12
MOTIFS = 6


@register.filter
def tile_style(item: Item) -> str:
    """The classes of the generated picture for an item with no image. They never change."""
    seed = zlib.crc32(item.external_id.encode())
    return f"hue-{seed % HUES} motif-{seed // HUES % MOTIFS}"


@register.filter
def rating_buttons(card: Card) -> SafeString:
    return _render_buttons(card.scale.minimum, card.scale.maximum, card.scale.step, card.value)


@register.filter
def lead(reason: Reason) -> str:
    """The words before a reason's title, or "" if only their audience ties the two items."""
    return LEADS.get(reason.link, "")


@register.filter
def are_popular(cards: Sequence[Card]) -> bool:
    return all(card.source in GENERAL_SOURCES for card in cards)


@register.filter
def day(moment: datetime) -> date:
    """Where the reader is. A date that was imported with no time is the same everywhere."""
    return moment.date() if moment.time() == time.min else timezone.localdate(moment)


@register.filter
def number(value: float) -> str:
    return f"{round(value, 1):g}"


@lru_cache(maxsize=256)  # a page has dozens of controls, but only a few different ones
def _render_buttons(minimum: float, maximum: float, step: float, value: float | None) -> SafeString:
    scale = Scale(minimum=minimum, maximum=maximum, step=step)
    choices = scale.choices
    if len(choices) == 2:
        kind, labels = "thumbs", ["Dislike", "Like"]
    else:
        is_stars = maximum == 5 and minimum == step and step in (0.5, 1)
        kind = ("stars" if step == 1 else "stars halves") if is_stars else "numbers"
        labels = [f"{choice:g} out of {maximum:g}" for choice in choices]
    chosen = None if value is None else scale.round(value)
    context = {"kind": kind, "chosen": chosen, "choices": zip(choices, labels, strict=True)}
    return render_to_string("pages/_buttons.html", context)
