"""What came of following a recording."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gateprop.adapting.follower import Follower
from gateprop.adapting.loop_health import Health, judge_loop
from gateprop.adapting.running_error import RunningError
from gateprop.golden.network.workspace import SATURATION_KINDS
from gateprop.model import Model
from gateprop.verification import Verification

PARTS = 10  # The running error is given for so many parts, and the loop judged on the last.


@dataclass(frozen=True, eq=False, kw_only=True)
class Adaptation:
    model: Model  # As the recording left it.
    name: str  # Of the recording.
    rate: float
    decide_after: int | None
    learned: int  # Rows that had targets, given or decided.
    errors: RunningError
    saturations: dict[str, int]
    verification: Verification | None = None
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()

    @classmethod
    def of(cls, follower: Follower) -> "Adaptation":
        learner = follower.learner
        counts = dict(zip(SATURATION_KINDS, learner.saturations.sum(axis=0).tolist(), strict=True))
        plan = follower.model.plan
        if follower.rate:  # Kept, so that a core exported from the model goes on as it left off.
            plan = replace(plan, rate=follower.rate, decay=0.0, follows_rows=False)
        return cls(
            model=replace(follower.model.with_state(learner.state), plan=plan),
            name=follower.recording.name,
            rate=follower.rate,
            decide_after=follower.decide_after,
            learned=follower.learned,
            errors=follower.errors,
            saturations={"input": learner.saturated_inputs, **counts},
            notes=tuple(follower.recording.notes),
        )

    @property
    def rows(self) -> int:
        return self.errors.sums.rows

    @property
    def parts(self) -> list[range]:
        return self.errors.sums.parts(PARTS)

    @property
    def health(self) -> Health:
        last = self.parts[-1]
        deciding = self.decide_after is not None and self.decide_after < last.stop
        return judge_loop(self.errors, last, deciding=deciding)

    @property
    def outcome(self) -> str:
        """`health` in words."""
        delay = self.model.network.update_delay
        blames_delay = self.health is Health.DIVERGED and delay
        return self.health.value + f", as updates land {delay} samples late" * bool(blames_delay)

    @property
    def faults(self) -> int | None:
        """Rows whose score passed the model's fault score, if it has one."""
        sums = self.errors.sums
        return round(sums.total("faults", range(self.rows))) if "faults" in sums else None

    @property
    def passed(self) -> bool:
        """Whether the hardware did as the golden model, as far as it was checked."""
        return self.verification is None or self.verification.passed

    @property
    def share_checked(self) -> float:
        checked = self.verification
        return (checked.learned + checked.inferred) / self.rows if checked else 0.0

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        errors, model = self.errors, self.model

        def over(part: range) -> dict[str, float | None]:
            return {learner: errors.of(learner, part) for learner in errors.learners}

        summary: dict[str, Any] = {
            "rows": {"answered": self.rows, "learned": self.learned},
            "network": {"shape": model.network.shape, "task": model.encoding.task},
            "adapting": {
                "outcome": self.health.name.lower(),
                "rate": self.rate,
                "against": "targets" if errors.has_targets else "decisions",
                "saturations": self.saturations,
                "weights_sha256": model.state.weights_sha256,
            },
            errors.measure: over(range(self.rows)),
            "running": [{"first_row": p.start, "rows": len(p), **over(p)} for p in self.parts],
        }
        if self.faults is not None:
            summary["adapting"] |= {"faults": self.faults, "fault_score": model.fault_score}
        if self.verification:
            summary |= self.verification.summary()
            summary["lockstep"]["share"] = self.share_checked
        return summary | {"files": [str(path) for path in self.files]}
