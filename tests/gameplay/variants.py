"""Changes to a test game that has been written into a folder."""


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def add_style(site, style):
    edit(site / "index.html", "</style>", f"{style}</style>")


def add_markup(site, markup):
    edit(site / "index.html", "</aside>", f"{markup}</aside>")


def add_script(site, script):
    with (site / "main.js").open("a") as file:
        file.write(script)
