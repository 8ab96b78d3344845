-- BM25's index has one row for each passage. With one for each of its terms, it was larger than all else together.
CREATE TABLE passage_terms (
    passage_id bigint PRIMARY KEY,
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    length integer NOT NULL,
    terms text[] COLLATE "C" NOT NULL,
    frequencies smallint[] NOT NULL  -- in the order of the terms
);
INSERT INTO passage_terms
SELECT passage_id, min(version_id), min(length), array_agg(term), array_agg(least(frequency, 32767))
FROM postings GROUP BY passage_id ORDER BY passage_id;
-- Every search reads the whole pending list, so it is kept short.
CREATE INDEX passage_terms_terms ON passage_terms USING gin (terms) WITH (gin_pending_list_limit = 64);
CREATE INDEX passage_terms_version ON passage_terms (version_id);

-- The terms of one passage in 31, from which a search estimates how common a term is. GIN cannot count without the rows.
CREATE TABLE sampled_terms (
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    term text COLLATE "C" NOT NULL
);
INSERT INTO sampled_terms SELECT version_id, term FROM postings WHERE hashint8(passage_id) % 31 = 0;
CREATE INDEX sampled_terms_term ON sampled_terms (term) INCLUDE (version_id);
CREATE INDEX sampled_terms_version ON sampled_terms (version_id);

CREATE FUNCTION sample_terms() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO sampled_terms SELECT NEW.version_id, unnest(NEW.terms);
    RETURN NULL;
END
$$;
CREATE TRIGGER sample_terms AFTER INSERT ON passage_terms
FOR EACH ROW WHEN (hashint8(NEW.passage_id) % 31 = 0) EXECUTE FUNCTION sample_terms();

DROP TABLE postings;
