from django.urls import path

from recsite.accounts.throttling import throttled
from recsite.pages import (
    additions,
    browse,
    histories,
    home,
    items,
    mine,
    onboarding,
    opinions,
    works,
)

urlpatterns = [
    path("", home.home, name="home"),
    path("browse/", browse.browse, name="browse"),
    path("browse/suggestions/", browse.suggest, name="suggest"),
    path("creator/", works.show_creator, name="creator"),
    path("items/add/", throttled("item", 100)(additions.add_item), name="add_item"),
    path("items/<int:item_id>/series/", works.show_series, name="series"),
    path("items/<int:item_id>/", items.item_detail, name="item"),
    path("items/<int:item_id>/opinion/", opinions.give_opinion, name="opinion"),
    path("items/<int:item_id>/undo/", opinions.undo_rating, name="undo"),
    path("welcome/", onboarding.pick_categories, name="welcome"),
    path("welcome/rate/", onboarding.rate_starters, name="starters"),
    path("me/", mine.my_ratings, name="my_ratings"),
    path("me/saved/", mine.show_saved, name="saved"),
    path("me/not-interested/", mine.my_dismissals, name="my_dismissals"),
    path("me/import/", throttled("history", 20)(histories.upload_history), name="upload_history"),
    path("me/import/<int:upload_id>/", histories.show_history, name="history"),
    path("me/import/<int:upload_id>/<int:line>/", histories.choose_item, name="choose_item"),
    path("me/data/", mine.download_data, name="my_data"),
]
