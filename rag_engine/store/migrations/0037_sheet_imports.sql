-- Sheets of verified answers that a worker imports, kept for a week so that their uploader can read the outcome.
CREATE TABLE sheet_imports (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text NOT NULL,  -- of the file
    person text,  -- the uploader's key; null for the terminal's link
    audiences text[] NOT NULL,  -- the uploader's viewer
    source text,  -- empty if no sources are looked for
    warnings text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sheet_rows (
    import_id uuid NOT NULL REFERENCES sheet_imports ON DELETE CASCADE,
    number integer NOT NULL,
    given jsonb,  -- the row as it was read, until the import ends
    outcome jsonb,
    PRIMARY KEY (import_id, number)
);
