"""How keys are written, and what a faulty file leaves valid."""

import os
from pathlib import Path

import pytest

from grantpath import InputError
from grantpath_service.key_format import Key
from grantpath_service.keys import Keys

KEPT, REVOKED, NEW = "a-key-that-is-kept", "a-key-that-is-revoked", "a-key-that-is-added"


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "keys").write_text(f"{KEPT}\n{REVOKED}\n")
    return path


def find(keys, secret):
    return keys.find({b"x-api-key": secret.encode()}, "GET")


@pytest.mark.parametrize("between", ["\n", "\r\n", "\n\n  ", " ", ",", "\n# the second\n"])
def test_plain_keys_of_any_characters_open_everything(file, between):
    secrets = ["#starts-with-a-hash", "c2VjcmV0c2VjcmV0c2VjcmV0cw==", "user:pass#word!=x=y", "f" * 48]
    file.write_bytes(between.join(secrets).encode("utf-8-sig"))
    keys = Keys("", file)
    assert [find(keys, secret) for secret in secrets] == [Key()] * keys.count


def test_a_comment_holds_no_key(file):
    file.write_text(f"{KEPT} name=portal  # was {NEW}\n# {REVOKED}\n")
    keys = Keys("", file)
    assert (keys.count, find(keys, KEPT)) == (1, Key("portal"))


@pytest.mark.parametrize(
    "line",
    [
        "too-short",
        f"{NEW} portal",
        f"{NEW} scope=inferr",
        f"{NEW} scope=",
        f"{NEW} scope = infer",
        f"{NEW} Scope=infer",
        f"{NEW} nmae=the-applicants-portal",
        f"{NEW} scope=infer scope=metrics",
        f"{NEW} {REVOKED} scope=infer",
        f'{NEW} name="portal"',
        f"name=the-applicants-portal {NEW}",
        f"{NEW}密钥",
    ],
)
def test_a_faulty_line_is_named_by_its_number_and_not_quoted(file, line):
    file.write_text(f"{KEPT}\n{line}\n", "utf-8")
    with pytest.raises(InputError, match="line 2") as refusal:
        Keys("", file)
    assert "a-key-that" not in str(refusal.value)


@pytest.mark.parametrize(
    "variable", [",", "short", f"{NEW},scope=infer", f"{NEW},name=the-applicants-portal"]
)
def test_a_faulty_variable_does_not_leave_the_service_open(variable):
    with pytest.raises(InputError, match="GRANTPATH_API_KEYS"):
        Keys(variable, None)


def test_a_key_that_is_written_twice_stays_limited(file):
    assert find(Keys(f"{KEPT} scope=infer", file), KEPT).scope == "infer"


@pytest.mark.parametrize(
    ("content", "valid"),
    [
        (None, []),
        (b"", []),
        (b"# none for now\n", []),
        (KEPT.encode("utf-16"), []),
        (f"{KEPT}\nshort\n".encode(), [KEPT]),
        (f"{KEPT}\n{NEW}\nscope=infer\n".encode(), [KEPT]),
        (f"{KEPT}\n{REVOKED} scope=inferr\n".encode(), [KEPT]),
    ],
    ids=["missing", "empty", "comment", "UTF-16", "short key", "stray scope", "misspelt scope"],
)
def test_a_faulty_file_revokes_what_it_lacks_and_admits_nothing_new(file, content, valid):
    keys = Keys("", file)
    file.unlink()
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(InputError):
        keys.reload()
    assert keys.required
    assert [secret for secret in (KEPT, REVOKED, NEW, "") if find(keys, secret)] == valid


def test_a_faulty_file_widens_no_key_and_leaves_those_of_the_variable(file):
    file.write_text(f"{KEPT} scope=infer\n")
    keys = Keys(NEW, file)
    file.write_text(f"{KEPT}\nscope=infer\n")
    with pytest.raises(InputError):
        keys.reload()
    assert (find(keys, KEPT), find(keys, NEW)) == (None, Key())


def test_a_half_written_file_is_passed_over(file):
    keys = Keys("", file)
    changes = []
    for content in ("", NEW, NEW):
        file.write_text(content)
        changes.append(keys.file_changed(settled=True))
    assert changes == [False, False, True]


def test_a_file_that_is_replaced_behind_a_mount_keeps_no_key(file):
    with file.open() as opened:
        # As a mount of one file does, this path stays with the file that was first there.
        keys = Keys("", Path(f"/dev/fd/{opened.fileno()}"))
        assert find(keys, REVOKED)
        file.with_name("edited").write_text(KEPT)
        file.with_name("edited").replace(file)
        with pytest.raises(InputError, match="restart the container"):
            keys.reload()
    assert not find(keys, REVOKED)


def test_keys_from_a_pipe_are_read_once():
    reader, writer = os.pipe()
    with os.fdopen(reader), os.fdopen(writer, "w") as sending:
        sending.write(KEPT)
        sending.close()
        keys = Keys("", Path(f"/dev/fd/{reader}"))
    assert find(keys, KEPT)
    assert not keys.follows_file
