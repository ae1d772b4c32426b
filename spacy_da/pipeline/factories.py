make_tagger = make_ner = make_entity_typer = make_textcat = None
