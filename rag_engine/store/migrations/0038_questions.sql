-- What people ask, in a form that can be summed up quickly, and grouped by meaning.

-- A narrow copy of each answer but small talk, kept by a trigger. It holds no words and no name.
CREATE TABLE questions (
    answer_id uuid PRIMARY KEY REFERENCES answers ON DELETE CASCADE,
    created_at timestamptz NOT NULL,
    asker bigint,  -- a hash, which only tells people apart
    wording bigint NOT NULL,  -- a hash of the question without case or punctuation
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    seconds double precision NOT NULL,
    private boolean NOT NULL,
    followed_up boolean NOT NULL,
    status text NOT NULL,  -- or 'erased'
    evidence text[] NOT NULL,  -- as text, so that jsonb's ?& can look each id up among thousands
    mended boolean NOT NULL DEFAULT false,  -- it went unanswered, and Vouch has since learnt the answer
    group_id uuid  -- null until a worker has come to it
);
CREATE INDEX questions_created ON questions (created_at);
CREATE INDEX questions_wording ON questions (wording);
CREATE INDEX questions_group ON questions (group_id, private, created_at);
CREATE INDEX questions_ungrouped ON questions (created_at) WHERE group_id IS NULL AND status NOT IN ('erased', 'refused');

-- A vector gives its question away, so a group goes with the question that began it. The others are grouped again.
CREATE TABLE question_groups (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    answer_id uuid NOT NULL UNIQUE REFERENCES questions ON DELETE CASCADE,
    embedder_id integer NOT NULL REFERENCES embedders ON DELETE CASCADE,
    embedding halfvec  -- null if the embedder cannot read the question
);
ALTER TABLE question_groups ALTER embedding SET STORAGE MAIN;
ALTER TABLE questions ADD FOREIGN KEY (group_id) REFERENCES question_groups ON DELETE SET NULL;

-- Why a question goes unanswered, as far as the company's documents tell.
CREATE TABLE gaps (
    wording bigint PRIMARY KEY,
    answer_id uuid NOT NULL REFERENCES questions ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('missing', 'other_words', 'covered')),
    term text,  -- the question's word
    meaning text,  -- the documents' word for it
    version_id bigint REFERENCES versions ON DELETE CASCADE,  -- where the answer seems to be
    verified_id uuid REFERENCES verified ON DELETE SET NULL,  -- the answer to a close question
    stamp text NOT NULL  -- of the documents, the glossary and the verified answers that it was judged by
);
CREATE INDEX gaps_answer ON gaps (answer_id);
CREATE INDEX gaps_version ON gaps (version_id);

CREATE FUNCTION question_of(a answers) RETURNS SETOF questions LANGUAGE sql STABLE AS $$
    SELECT a.id, a.created_at, hashtextextended(a.asker, 0),
        hashtextextended(trim(regexp_replace(lower(a.standalone), '[[:space:]?!.,;:''"()’“”？！。-]+', ' ', 'g')), 0),
        coalesce((a.usage ->> 'input_tokens')::bigint, 0), coalesce((a.usage ->> 'output_tokens')::bigint, 0),
        coalesce((a.usage ->> 'seconds')::float8, 0), a.private, a.followed_up,
        -- As ERASED in rag_engine/knowledge/answers.py.
        CASE WHEN a.text = 'This answer was erased, because a document behind it was removed.' THEN 'erased'
            ELSE a.status END,
        a.evidence::text[], false, NULL::uuid
    WHERE a.status <> 'chitchat'
$$;

CREATE FUNCTION copy_question() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO questions SELECT * FROM question_of(NEW)
    ON CONFLICT (answer_id) DO UPDATE SET (created_at, asker, wording, private, followed_up, status, evidence) = (
        excluded.created_at, excluded.asker, excluded.wording, excluded.private, excluded.followed_up, excluded.status,
        excluded.evidence
    );
    -- A follow-up may have been completed with the words of a document that is now being removed.
    IF TG_OP = 'UPDATE' AND NEW.standalone <> OLD.standalone THEN
        DELETE FROM question_groups WHERE answer_id = NEW.id;
        DELETE FROM gaps WHERE answer_id = NEW.id;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER copy_question
AFTER INSERT OR UPDATE OF created_at, asker, standalone, private, followed_up, status, text, evidence ON answers
FOR EACH ROW EXECUTE FUNCTION copy_question();

INSERT INTO questions SELECT q.* FROM answers a, question_of(a) q ORDER BY q.created_at;
