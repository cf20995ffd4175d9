import errno
import os
import stat
from pathlib import Path
from unittest.mock import Mock

import pytest

from spacy_c2f.errors import C2FError
from spacy_c2f.tools import output
from spacy_c2f.tools.output import check_output_folder, staged_file, staged_folder


def save_pipeline(folder, mark):
    folder.mkdir(exist_ok=True)
    (folder / mark).mkdir()
    (folder / "config.cfg").write_text(f'[nlp]\npipeline = ["{mark}"]')
    for name in ("meta.json", f"{mark}/model"):
        (folder / name).write_text(mark)


def tree(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_text() for p in folder.rglob("*")}


def test_a_file_is_replaced_only_on_success(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), staged_file(path) as staged:
        staged.write_text("half")
        raise KeyboardInterrupt
    assert tree(tmp_path) == {"a.jsonl": "old"}
    with staged_file(path) as staged:
        staged.write_text("new")
        assert (staged.suffix, path.read_text()) == (".jsonl", "old")
    assert tree(tmp_path) == {"a.jsonl": "new"}


def test_a_folder_is_replaced_whole_and_only_on_success(tmp_path):
    path = tmp_path / "out"
    save_pipeline(path, "old")
    before = tree(tmp_path)
    with pytest.raises(RuntimeError), staged_folder(path) as staged:
        save_pipeline(staged, "half")
        raise RuntimeError
    assert tree(tmp_path) == before
    with staged_folder(path) as staged:
        save_pipeline(staged, "new")
    assert sorted(tree(path)) == ["config.cfg", "meta.json", "new", "new/model"]
    assert (path / "meta.json").read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("renames", [1, 2])
def test_an_interruption_after_either_rename_leaves_one_whole_folder(
    renames, tmp_path, monkeypatch
):
    save_pipeline(path := tmp_path / "out", "old")
    rename, done = Path.rename, []

    def interrupted(source, target):
        done.append(rename(source, target))
        if len(done) == renames:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), staged_folder(path) as staged:
        save_pipeline(staged, "new")
    mark = "old" if renames == 1 else "new"
    assert sorted(tree(path)) == ["config.cfg", "meta.json", mark, f"{mark}/model"]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("can_link", [True, False])
def test_the_users_files_outlive_the_pipeline_beside_them(can_link, tmp_path, monkeypatch):
    if not can_link:
        monkeypatch.setattr(os, "link", Mock(side_effect=PermissionError))
    path = tmp_path / "out"
    save_pipeline(path, "old")
    (path / "old" / "manifest.json").write_text('{"crc32": {"model": 1}}')
    mine = ["suggestions.csv", ".git/HEAD", "data/more/a.txt", "old/NOTES", "vocab/README"]
    for name in mine:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text("mine")
    (path / "link").symlink_to("absent")
    with staged_folder(path) as staged:
        save_pipeline(staged, "new")
    files = {name: text for name, text in tree(path).items() if text and name != "config.cfg"}
    assert files == dict.fromkeys(mine, "mine") | {"meta.json": "new", "new/model": "new"}
    assert str((path / "link").readlink()) == "absent"


def test_a_users_file_with_the_name_of_a_new_component_stops_the_save(tmp_path):
    save_pipeline(path := tmp_path / "out", "old")
    (path / "new").write_text("mine")
    before = tree(tmp_path)
    with pytest.raises(C2FError, match="new is no part"), staged_folder(path) as staged:
        save_pipeline(staged, "new")
    assert tree(tmp_path) == before


@pytest.mark.parametrize("was_moved_aside", [False, True])
def test_the_next_save_clears_up_after_a_killed_one(was_moved_aside, tmp_path):
    save_pipeline(path := tmp_path / "out", "old")
    (path / "notes.txt").write_text("mine")
    with staged_folder(path) as staged:
        leftovers = [entry.name for entry in tmp_path.iterdir() if entry != path]
        save_pipeline(staged, "old")
    for name in leftovers:
        (tmp_path / name).mkdir() if name == staged.name else (tmp_path / name).touch()
    if was_moved_aside:
        path.rename(f"{staged}.old")
    with staged_folder(path) as staged:
        save_pipeline(staged, "new")
    assert (len(leftovers), list(tmp_path.iterdir())) == (2, [path])
    assert (path / "notes.txt").read_text() == "mine"


def test_a_save_leaves_alone_one_that_is_still_running(tmp_path):
    with staged_file(path := tmp_path / "a.txt") as slow:
        slow.write_text("slow")
        output.write_text(path, "quick")
    assert tree(tmp_path) == {"a.txt": "slow"}


def test_a_full_disk_is_reported_with_the_outputs_name(tmp_path):
    message = r"Cannot write .*out: No space\. Free some space"
    with pytest.raises(C2FError, match=message), staged_folder(tmp_path / "out"):
        raise OSError(errno.ENOSPC, "No space")
    assert tree(tmp_path) == {}


def test_parents_are_made_and_permissions_follow_the_umask(tmp_path):
    paths = tmp_path / "a" / "file", tmp_path / "b" / "c" / "folder"
    previous = os.umask(0o027)
    try:
        with staged_file(paths[0]), staged_folder(paths[1]):
            pass
    finally:
        os.umask(previous)
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o640, 0o750]


def test_a_link_is_followed_and_kept(tmp_path):
    save_pipeline(tmp_path / "real", "old")
    (tmp_path / "link").symlink_to("real")
    with staged_folder(tmp_path / "link") as staged:
        save_pipeline(staged, "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real" / "new").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("notes/a.txt", "is a file"),
        ("notes", "not a spaCy pipeline"),
        ("notes/a.txt/out", "not a writable folder"),
        ("here", "while the command runs in it"),
    ],
)
def test_other_things_are_never_replaced_by_a_folder(name, message, tmp_path, monkeypatch):
    for folder in ("notes", "here"):
        (tmp_path / folder).mkdir()
    (tmp_path / "notes" / "a.txt").write_text("mine")
    monkeypatch.chdir(tmp_path / "here")
    before = tree(tmp_path)
    with pytest.raises(C2FError, match=message):
        check_output_folder(tmp_path / name)
    with pytest.raises(C2FError, match=message), staged_folder(tmp_path / name):
        pass
    assert tree(tmp_path) == before


def test_a_folder_is_never_replaced_by_a_file(tmp_path):
    with pytest.raises(C2FError, match="Name a file"), staged_file(tmp_path):
        pass
