from recommender.models.publication import Publication
from recommender.models.runs import Chunk, Step, StoredNetwork, TrainingRun

__all__ = ["Chunk", "Publication", "Step", "StoredNetwork", "TrainingRun"]
