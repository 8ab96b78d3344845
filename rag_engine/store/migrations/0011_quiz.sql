-- The questions of quizzes, and how each went. What the learner wrote is not kept.
CREATE TABLE quiz_questions (
    id uuid PRIMARY KEY,
    quiz uuid NOT NULL,
    learner text NOT NULL,  -- a person's key, or 'terminal'
    number integer NOT NULL,
    total integer NOT NULL,
    passage_id bigint NOT NULL REFERENCES passages ON DELETE CASCADE,  -- so it goes with its document
    quote text NOT NULL,
    statement text NOT NULL,  -- the quote as it is shown: a table row has its headers
    text text NOT NULL,
    answer text NOT NULL,
    again boolean NOT NULL,  -- it comes back to a weak spot
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'right', 'wrong', 'dropped')),
    comment text NOT NULL DEFAULT '',  -- on the mark
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    asked_at timestamptz  -- null until its turn comes
);
CREATE INDEX quiz_questions_learner ON quiz_questions (learner, asked_at);
CREATE INDEX quiz_questions_passage ON quiz_questions (passage_id);
