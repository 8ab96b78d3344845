-- The day on which a version's text was last changed, as far as its source tells. It is shown with citations, and has no
-- say in which version is in force.
ALTER TABLE versions ADD modified date;

-- The address at which a folder is published.
ALTER TABLE sources ADD url text;

UPDATE verified SET citations = (
    SELECT coalesce(jsonb_agg(
        c || jsonb_build_object('dated', coalesce(v.stated_date, v.recorded_at::date)) ORDER BY number
    ), '[]')
    FROM jsonb_array_elements(citations) WITH ORDINALITY cited (c, number)
    LEFT JOIN versions v ON v.id = (c ->> 'version_id')::bigint
);
