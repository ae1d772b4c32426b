"""Records in, labelled records out: in one process, in several, or on a Ray cluster.

In the order of the work: `files` plans a run of `tag`, `shards` lists a folder's files, and
`processes` or `cluster` shares them out. In each process a `worker` reads records, has `annotate`
run the pipeline, and sets `bad_records` aside. From text to JSONL, a pipeline of our tagger or
recogniser alone takes a faster way without Docs: `chunks` and then `json_lines`.
"""
