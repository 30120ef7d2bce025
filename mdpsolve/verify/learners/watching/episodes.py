"""The episode that each environment is in. Without a reset, a new one is known by an end, a jump or a new loop."""

from dataclasses import dataclass

from mdpsolve.verify.learners.watching.loops import TrainingLoop
from mdpsolve.verify.learners.watching.recording.interception import StepCall
from mdpsolve.verify.learners.watching.recording.shadows import Cell
from mdpsolve.verify.learners.watching.sites import Site


@dataclass
class OpenEpisode:
    state: Cell | None
    info: object = None
    seed: object = None
    reset_site: Site | None = None
    loop: TrainingLoop | None = None
    is_placed: bool = False
    """Its first observation was the environment's position, which the program may yet change."""
    age: int = 0
    times_left: int = 0
    has_ended: bool = False
    is_left: bool = False


class OpenEpisodes:
    def __init__(self) -> None:
        self._episodes: dict[int, OpenEpisode] = {}
        self._envs: dict[int, object] = {}
        """Kept so that no other takes an id of theirs."""

    def forget(self, env: object) -> None:
        del self._episodes[id(env)]

    def leave_those_without_a_reset(self) -> None:
        for episode in self._episodes.values():
            episode.is_left = episode.reset_site is None

    def begin(self, env: object, episode: OpenEpisode) -> OpenEpisode:
        self._episodes[id(env)], self._envs[id(env)] = episode, env
        return episode

    def of(self, move: StepCall) -> OpenEpisode:
        episode = self._episodes.get(id(move.env))
        if episode and episode.is_left and move.state is not None:
            return self.begin(move.env, OpenEpisode(move.state))
        if episode is None or (episode.has_ended and (episode.reset_site is None or move.state is not None)):
            is_continued = episode and move.state is not None and move.state == episode.state
            state = move.state or move.position
            return episode if episode and is_continued else self.begin(move.env, OpenEpisode(state))
        if move.state is not None and move.state != episode.state:
            if episode.age and not move.may_jump:
                return self.begin(move.env, OpenEpisode(move.state))
            episode.state = move.state
        if not episode.age and episode.is_placed and move.position is not None:
            episode.state = move.position  # as exploring starts do
        return episode
