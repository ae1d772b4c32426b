import random
import string

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

NEWS = {
    "NN": "market price bank trade profit",
    "VBD": "raised bought sold",
    "NNP": "Paris Rome Oslo",
}
LAB = {"NN": "kinase ligand enzyme peptide", "VBD": "cleaved inhibited", "NNP": "Stat Myc Fos Ras"}


class Toy:
    """Two domains. The lab's corpus tags its names NN, marks them GENE, and has the tag GW."""

    vocab = spacy.blank("en").vocab

    def docs(self, domain, n, seed=0, labelled=True):
        chance, words = random.Random(seed), NEWS if domain == "news" else LAB
        made = []
        for _ in range(n):
            noun, verb, name = (chance.choice(words[tag].split()) for tag in ("NN", "VBD", "NNP"))
            text = ["the", noun, verb, name, "on", chance.choice(["Monday", "Friday"]), "."]
            tags = ["DT", "NN", "VBD", "NNP", "IN", "NNP", "."]
            ents = ["O", "O", "O", "B-GPE", "O", "B-DATE", "O"]
            if domain == "lab":
                tags[3:5], ents[3], ents[5] = ["NN", "GW"], "B-GENE", "O"
            made.append(Doc(self.vocab, text, **({"tags": tags, "ents": ents} if labelled else {})))
        return made


@pytest.fixture(scope="session")
def toy():
    return Toy()


@pytest.fixture(scope="session")
def news_pipeline(toy, tmp_path_factory):
    """spaCy's own tagger and recogniser, with rules for POS and lemmas after the tagger."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    tiny = {"model": {"tok2vec": {"width": 24, "depth": 1, "embed_size": 200}}}
    for name in ("tagger", "ner"):
        config = nlp.get_factory_meta(name).default_config["model"]
        config = {**config, "tok2vec": {**config["tok2vec"], **tiny["model"]["tok2vec"]}}
        nlp.add_pipe(name, config={"model": config})
    examples = [
        Example(Doc(nlp.vocab, [t.text for t in doc]), Doc(nlp.vocab).from_bytes(doc.to_bytes()))
        for doc in toy.docs("news", 30)
    ]
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.02
    for _ in range(25):
        nlp.update(examples, sgd=optimizer)
    ruler = nlp.add_pipe("attribute_ruler", after="tagger")
    for tag, pos in {"NN": "NOUN", "NNP": "PROPN", "IN": "ADP", "VBD": "VERB"}.items():
        ruler.add([[{"TAG": tag}]], {"POS": pos})
    ruler.add([[{"TAG": "NN", "ORTH": "Myc"}]], {"LEMMA": "myc"})
    folder = tmp_path_factory.mktemp("news")
    nlp.to_disk(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A random BERT over letters, with room for 40 pieces."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    letters = string.ascii_letters + "."
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    folder = tmp_path_factory.mktemp("encoder")
    vocab = {piece: n for n, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocab, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(pieces), intermediate_size=32, max_position_embeddings=44, **sizes
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder
