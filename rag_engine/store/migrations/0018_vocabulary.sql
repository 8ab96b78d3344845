-- The admins' terms, which override the built-in ones. A term that is alone in its group has been removed.
CREATE TABLE glossary (
    key text PRIMARY KEY,  -- the term without case, punctuation or plural endings
    term text NOT NULL,
    group_id uuid NOT NULL,
    position integer NOT NULL
);
CREATE INDEX glossary_group ON glossary (group_id);

-- The acronyms that each version spells out.
CREATE TABLE acronyms (
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    short text NOT NULL,
    long text NOT NULL,
    short_key text NOT NULL,
    long_key text NOT NULL,
    PRIMARY KEY (version_id, short_key, long_key)
);
CREATE INDEX acronyms_short ON acronyms (short_key);
CREATE INDEX acronyms_long ON acronyms (long_key);

-- As `key_of` in rag_engine/retrieval/vocabulary/keys.py.
CREATE FUNCTION term_key(term text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(trim(regexp_replace(lower(term), '[[:punct:][:space:]’]+', ' ', 'g')), '(?<=\w{3})s\M', '', 'g')
$$;

-- Finds "Leave Without Pay (LWOP)" and "LWOP (Leave Without Pay)". The long form is the fewest last words that are
-- the acronym's initials, or failing that, hold its letters in order and begin with its first.
CREATE FUNCTION acronyms_in(passage text) RETURNS TABLE (short text, long text) LANGUAGE sql IMMUTABLE AS $$
    WITH brackets AS MATERIALIZED (
        -- Reversed, so that each match starts at a bracket and reads back from there.
        SELECT reverse(m[1]) AS inside, trim(reverse(m[2])) AS before
        FROM regexp_matches(
            reverse(translate(regexp_replace(passage, '\]\([^\s()]*\)', '', 'g'), '*[]"“”`', '')),
            '\)([^()\n]+)\(([^().:;!?|\n]+)', 'g'
        ) m
        WHERE passage ~ '[A-Z]s?[*_]*(\)| ?\()'  -- Most passages end here.
    ),
    pairs AS MATERIALIZED (
        SELECT regexp_replace(short, 's$', '') AS short, right(words, 100) AS words FROM brackets,
        LATERAL (VALUES (inside, before), (substring(right(before, 12) FROM '\S+$'), inside)) p (short, words)
        WHERE short ~ '^[A-Z][A-Za-z0-9&]{1,9}$' AND short ~ '^.+[A-Z]'
    ),
    found AS MATERIALIZED (
        SELECT short, reverse(coalesce(
            substring(reverse(words) FROM '(?i)^\w*' || array_to_string(letters, '\M\W+(?:(?:fo|dna|rof|eht|ot)\W+)*\w*') || '\M'),
            substring(reverse(words) FROM '(?i)^\w*?' || array_to_string(letters, '.*?') || '\M')
        )) AS long
        FROM pairs, string_to_array(reverse(replace(short, '&', '')), NULL) letters
    )
    SELECT short, long FROM found, cardinality(string_to_array(long, ' ')) words
    WHERE length(long) > length(short) + 3 AND words <= least(length(short) + 2, 8) AND words * 2 >= length(short)
        AND strpos(long, short) = 0
$$;

CREATE FUNCTION learn_acronyms() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO acronyms
    SELECT version_id, short, long, term_key(short), term_key(long)
    FROM added p JOIN versions v ON v.id = p.version_id,
        acronyms_in(concat_ws(E'\n', v.title, array_to_string(p.headings, E'\n'), p.text))
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
CREATE TRIGGER learn_acronyms AFTER INSERT ON passages REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION learn_acronyms();

INSERT INTO acronyms
SELECT version_id, short, long, term_key(short), term_key(long)
FROM passages p JOIN versions v ON v.id = p.version_id,
    acronyms_in(concat_ws(E'\n', v.title, array_to_string(p.headings, E'\n'), p.text))
ON CONFLICT DO NOTHING;
