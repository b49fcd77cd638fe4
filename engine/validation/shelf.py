"""Frozen tests and their evidence, as kept in the project's tree and in the specloop home."""

from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from ..cache import Cache
from ..errors import InputError
from ..files import write_atomically
from ..lock import LOCK_FILE, read_lock, write_lock
from ..records import digest
from ..spec.records import Requirement, Spec
from ..testgen.examples import identifier
from ..testgen.header import GENERATED_FOLDER, is_generated, spec_of, subject_of, without_header
from ..testgen.records import Proposal
from ..testgen.source import content_digest
from .records import Frozen, Proof

_TELLS_NOTHING = {"specs", "spec", ".kiro", "openspec", "features", "requirements", "changes"}


class Shelved(NamedTuple):
    frozen: Frozen
    place: Literal["lock", "home"]


class Shelf:
    def __init__(self, root: Path, specs: list[Spec], home: Cache) -> None:
        self.lock = read_lock(root)
        self._root = root
        self._home = home
        self._today = {(each.spec, each.id): each.fingerprint for spec in specs for each in spec.requirements}
        self._loaded = {spec.path for spec in specs}
        self._on_disk = self._read_folder()
        self._files = {
            path: text
            for path, text in self._on_disk.items()
            if is_generated(text) or path in self.lock.files
        }
        self._owners = {proof.path: (proof.spec, proof.requirement_id) for proof in self.lock.proofs}

    @property
    def own_paths(self) -> list[str]:
        """What specloop writes. It is kept out of the tree's hash, and laid over each trial instead."""
        return [LOCK_FILE, *self._files]

    def candidates(self, requirement: Requirement) -> list[Shelved]:
        """Proofs made for these words, under any label, or for this label."""
        proofs = [proof for proof in self.lock.proofs if self._was_for(proof, requirement)]
        proofs.sort(key=lambda proof: proof.basis.requirement != requirement.fingerprint)
        found = [
            Shelved(Frozen(proof=each, source=without_header(self._files.get(each.path, ""))), "lock")
            for each in proofs
        ]
        kept = self._home.get(digest(requirement.spec, requirement.id), Frozen)
        return [*found, *([Shelved(kept, "home")] if kept else [])]

    def edited(self, path: str) -> str | None:
        """The file's tests, if someone has changed them since specloop wrote them."""
        if path not in self._files:
            return None
        text = self._files[path]
        subject = subject_of(text)
        kept = self._home.get(digest(subject.spec, subject.requirement_id), Frozen) if subject else None
        written = self.lock.files.get(path) or (kept and not kept.edited and content_digest(kept.source))
        return None if content_digest(text) == written else without_header(text)

    def path_for(self, requirement: Requirement, suffix: str = "") -> str:
        """A name that no other requirement's file has, nor a file of the project's own."""
        owner = (requirement.spec, requirement.id)
        spec = PurePosixPath(requirement.spec)
        words = [
            part
            for part in (*spec.parts[:-1], spec.name.partition(".")[0])
            if part.lower() not in _TELLS_NOTHING
        ]
        stem = "_".join(
            filter(None, ["test", identifier("_".join(words)), identifier(requirement.id), suffix])
        ).lower()
        path = f"{GENERATED_FOLDER}/{stem}.py"
        is_foreign = path in self._on_disk and path not in self._files
        if is_foreign or self._owners.setdefault(path, owner) != owner:
            path = f"{GENERATED_FOLDER}/{stem}_{digest(owner, requirement.fingerprint)[:6]}.py"
        return path

    def remember(self, frozen: Frozen) -> None:
        self._home.put(digest(frozen.proof.spec, frozen.proof.requirement_id), frozen)

    def save(
        self,
        done: Collection[str],
        proofs: list[Proof],
        files: Mapping[str, str | None],
        proposals: Mapping[str, Proposal],
    ) -> list[str]:
        """Replaces what was kept for the specs in `done`. Returns the edited files that were left alone."""

        def is_replaced(spec: str | None) -> bool:
            return spec is not None and (spec in done or not (self._root / spec).is_file())

        proofs = [*(each for each in self.lock.proofs if not is_replaced(each.spec)), *proofs]
        in_use = {proof.path for proof in proofs}
        obsolete = [
            path for path, text in self._files.items() if is_replaced(spec_of(text)) and path not in in_use
        ]
        hashes = {path: value for path, value in self.lock.files.items() if path in self._files}
        interfaces = {spec: each for spec, each in self.lock.interfaces.items() if not is_replaced(spec)}
        try:
            wanted = dict.fromkeys(obsolete) | dict(files)
            left_alone = [path for path, text in wanted.items() if not self._write(path, text, hashes)]
            changes = {"proofs": proofs, "files": hashes, "interfaces": interfaces | dict(proposals)}
            if any(changes.values()) or (self._root / LOCK_FILE).exists():
                write_lock(self._root, read_lock(self._root).model_copy(update=changes))
        except OSError as error:
            raise InputError(
                f"The tests cannot be written: {error}. --no-write leaves the tree alone."
            ) from error
        return left_alone

    def _write(self, path: str, text: str | None, hashes: dict[str, str]) -> bool:
        if text is None or not self._says_the_same(path, text):
            if self.edited(path) is not None:
                return False
            if text is not None:
                write_atomically(self._inside(path), text)
            elif path in self._files:
                self._inside(path).unlink(missing_ok=True)
        if text is None:
            hashes.pop(path, None)
        else:
            hashes[path] = content_digest(text)
        return True

    def _says_the_same(self, path: str, text: str) -> bool:
        old = self._files.get(path)
        return (
            old is not None
            and subject_of(old) == subject_of(text)
            and content_digest(old) == content_digest(text)
        )

    def _was_for(self, proof: Proof, requirement: Requirement) -> bool:
        owner, words = (proof.spec, proof.requirement_id), proof.basis.requirement
        if owner == (requirement.spec, requirement.id):
            moved_on = any(words == each for (spec, _), each in self._today.items() if spec == proof.spec)
            return words == requirement.fingerprint or not moved_on
        if words != requirement.fingerprint or self._today.get(owner) == words:
            return False
        return proof.spec in self._loaded or not (self._root / proof.spec).is_file()

    def _read_folder(self) -> dict[str, str]:
        files = (path for path in (self._root / GENERATED_FOLDER).glob("*.py") if path.is_file())
        return {
            f"{GENERATED_FOLDER}/{path.name}": path.read_text(encoding="utf-8-sig", errors="replace")
            for path in files
            if path.resolve().is_relative_to(self._root)
        }

    def _inside(self, path: str) -> Path:
        file = self._root / path
        if PurePosixPath(path).parent.as_posix() != GENERATED_FOLDER or not file.resolve().is_relative_to(
            self._root
        ):
            raise InputError(f"{path} is not inside the project's {GENERATED_FOLDER}/, so it is not written.")
        return file
