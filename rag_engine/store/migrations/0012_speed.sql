-- In passage order, so that a common term is looked up for a few candidates and never read whole.
DROP INDEX postings_term;
CREATE INDEX postings_term ON postings (term, passage_id) INCLUDE (version_id, frequency, length);

-- One passage in 31, from which a search estimates how common a term is.
CREATE INDEX postings_sample ON postings (term) INCLUDE (version_id) WHERE passage_id % 31 = 0;

-- A hash of the file and of how it was read. The same file again is then not read at all.
ALTER TABLE contents ADD reading bytea;
