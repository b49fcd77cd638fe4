"""The stages of the agent loop. `flows/implement.py` joins them into a graph."""

from ..engine.agent import attempt, briefing, review, scoring
from .stage import Stage

feedback = Stage("feedback", briefing.next_order)
agent_attempt = Stage("agent attempt", attempt.attempt)
judge_attempt = Stage("judge attempt", scoring.judge_attempt, is_cached=False)
review_untestable = Stage("review untestable", review.review, "judge")
