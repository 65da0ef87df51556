import pytest

from pipeline.errors import InputError
from pipeline.outputs import LEDGER_NAME, OutputFolder, write_atomically


def write(folder, content=b"new", recipe="recipe", overwrite=False, inputs=()):
    OutputFolder(folder, overwrite).write({"a/page.html": content}, recipe, inputs)
    return folder / "a/page.html"


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_our_own_output_of_the_same_recipe_is_replaced(tmp_path):
    write(tmp_path, b"old")
    assert write(tmp_path).read_bytes() == b"new"


@pytest.mark.parametrize("objection", ["already exists", "has been edited", "other inputs"])
def test_anything_else_needs_overwrite(tmp_path, objection):
    path = write(tmp_path, b"old", "other" if objection == "other inputs" else "recipe")
    if objection == "already exists":
        (tmp_path / LEDGER_NAME).unlink()
    if objection == "has been edited":
        path.write_bytes(b"OLD")
    with pytest.raises(InputError, match=f"page.html .*{objection}.*--overwrite"):
        write(tmp_path)
    assert path.read_bytes().lower() == b"old"
    assert write(tmp_path, overwrite=True).read_bytes() == b"new"


def test_one_file_in_the_way_stops_them_all(tmp_path):
    (tmp_path / "second").write_text("mine")
    with pytest.raises(InputError):
        OutputFolder(tmp_path).write({"first": b"", "second": b""}, "recipe")
    assert [path.name for path in tmp_path.iterdir()] == ["second"]


def test_overwrite_never_reaches_an_input_under_any_name(tmp_path):
    path = write(tmp_path / "out", b"old")
    (tmp_path / "link").symlink_to(path)
    with pytest.raises(InputError, match="among the inputs"):
        write(tmp_path / "out", overwrite=True, inputs=[tmp_path / "link"])
    assert path.read_bytes() == b"old"


def test_within_an_input_folder_only_our_own_files_are_replaced(tmp_path):
    write(tmp_path / "out", b"old", inputs=[tmp_path])
    write(tmp_path / "out", inputs=[tmp_path]).write_bytes(b"mine")
    with pytest.raises(InputError, match="among the inputs"):
        write(tmp_path / "out", overwrite=True, inputs=[tmp_path])


def test_a_ledger_line_cut_short_spoils_no_other(tmp_path):
    (tmp_path / LEDGER_NAME).write_text('["a/page.html", "12')
    write(tmp_path)
    assert OutputFolder(tmp_path).holds("a/page.html", "recipe")


def test_a_file_cannot_be_the_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="out is a file"):
        write(tmp_path / "out")
