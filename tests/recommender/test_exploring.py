import pytest
from django.core.management import CommandError
from pgmpy.models import LinearGaussianBayesianNetwork
from pgmpy.readwrite import BIFReader

from ratings.models import Category, Item
from recommender.exploring import OpenNetwork
from recommender.training.runs import train


@pytest.mark.parametrize(
    ("engine", "name", "read", "numbers"),
    [
        ("gaussian", "n.json", LinearGaussianBayesianNetwork.load, "beta"),
        ("discrete", "n.bif", lambda path: BIFReader(path).get_model(), "values"),
    ],
)
def test_pgmpy_reads_back_what_is_exported(rated, manage, tmp_path, engine, name, read, numbers):
    stored = train(engine).networks.get(name="horror")
    Item.objects.filter(external_id="horror1").update(external_id="a/b {table}; Ü")
    Item.objects.filter(external_id="horror2").delete()

    manage("export_network", "horror", "--output", tmp_path / name)

    written, original = read(str(tmp_path / name)), OpenNetwork(stored).to_pgmpy()
    assert {"item_horror0", "item_a_2f_b_20__7b_table_7d__3b__20__dc_"} < set(written.nodes)
    assert set(written.edges) == set(original.edges) and len(written.edges) >= stored.edge_count > 0
    for cpd in original.get_cpds():
        found = getattr(written.get_cpds(cpd.variable), numbers)
        assert found == pytest.approx(getattr(cpd, numbers))


def test_an_unknown_network_is_refused_with_the_choices(trained, manage):
    with pytest.raises(CommandError, match="comedy; horror; western"):
        manage("export_network", "opera", "--output", "x.json")


def test_a_supposed_dislike_counts_against_as_it_does_in_lists(trained):
    network = OpenNetwork(trained.networks.get(name="horror"))
    rated = next(node for node in network.nodes if node.is_member)
    liked, disliked = ({m.node: m.after for m in network.suppose([(rated, v)])} for v in (5, 1))
    closest = max(liked, key=liked.get)
    assert disliked[closest] < 0 < liked[closest]


def test_a_cluster_never_takes_a_categorys_name(rated):
    Category.objects.filter(name="horror").update(name="Cluster 1")
    Category.objects.filter(name="comedy").delete()
    assert sorted(n.name for n in train().networks.all()) == ["Cluster 1", "Cluster 2", "western"]
