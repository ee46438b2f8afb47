"""A small invented catalogue with authors, series and subjects."""

BOOKS = [
    {"external_id": id_, "title": title, "creator": creator}
    for id_, title, creator in [
        ("tide1", "Salt Road (Tidewater, #1)", "Ann Marsh"),
        ("tide2", "Black Harbour (Tidewater, #2)", "Ann Marsh"),
        ("tide3", "Last Lantern (Tidewater, #3)", "Marsh, Ann"),
        ("tide4", "Winter Mooring (Tidewater, #4)", "Ann Marsh"),
        ("tide-set", "Collected Voyages (Tidewater, #1-3)", "Ann Marsh"),
        *[
            (f"marsh{n}", title, "Ann Marsh")
            for n, title in enumerate(["Ash", "Elm", "Oak", "Yew"])
        ],
        ("iron1", "Cold Forge (Ironwork, #1)", "Bo Lind"),
        ("iron2", "Red Anvil (Ironwork, #2)", "Bo Lind"),
        ("bread", "Sourdough Baking at Home", "Cy Oduya"),
        ("loaves", "Sourdough Baking for Beginners", "Di Ferro"),
        *[(f"other{n}", f"Unrelated{n}", f"Writer{n}") for n in range(12)],
    ]
]
