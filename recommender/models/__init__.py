from recommender.models.embeddings import Embedding
from recommender.models.publication import Publication
from recommender.models.runs import Chunk, Step, StoredNetwork, TrainingRun

__all__ = ["Chunk", "Embedding", "Publication", "Step", "StoredNetwork", "TrainingRun"]
