-- A better reading of an unchanged file replaces its version's text, and is no change of policy.
ALTER TABLE contents
    ADD reader text,  -- the release and the revision of the readers that read it; null for release 1
    ADD warned boolean NOT NULL DEFAULT false;  -- it is read at every ingest, so that its warnings are repeated

-- Such a row only empties the caches, so it is written as handled.
ALTER TABLE changes
    DROP CONSTRAINT changes_kind_check,
    ADD CHECK (kind IN ('added', 'updated', 'relabelled', 'removed', 'reread'));
