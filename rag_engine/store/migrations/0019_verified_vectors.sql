-- The vector of each verified answer's question. A missing one is made when it is first needed.
CREATE TABLE verified_vectors (
    verified_id uuid NOT NULL REFERENCES verified ON DELETE CASCADE,
    embedder_id integer NOT NULL REFERENCES embedders ON DELETE CASCADE,
    embedding halfvec NOT NULL,
    PRIMARY KEY (verified_id, embedder_id)
);
ALTER TABLE verified_vectors ALTER embedding SET STORAGE MAIN;

-- The verified answer to a close question, if the answer shows one.
ALTER TABLE answers ADD similar_id uuid REFERENCES verified ON DELETE SET NULL;
CREATE INDEX answers_similar ON answers (similar_id) WHERE similar_id IS NOT NULL;
