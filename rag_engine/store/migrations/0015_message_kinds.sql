-- An outbox row says what it is by its kind, and its payload holds the fields of that kind's `Message` class.
ALTER TABLE outbox
    ADD kind text NOT NULL DEFAULT 'card',
    ADD payload jsonb NOT NULL DEFAULT '{}';

UPDATE outbox SET kind = CASE
    WHEN address ->> 'route' = 'sign' THEN 'typing'
    WHEN answer_id IS NOT NULL THEN 'answer'
    WHEN topic IS NOT NULL THEN topic
    WHEN memo ? 'conflict' THEN 'conflict'
    WHEN memo ? 'quiz' AND memo ? 'mark' THEN 'quiz_mark'
    WHEN memo ? 'quiz' THEN 'quiz_question'
    WHEN memo ->> 'kind' = 'files' THEN 'offer'
    ELSE 'card'
END;

UPDATE outbox SET payload = CASE kind
    WHEN 'typing' THEN jsonb_build_object('message', address -> 'working_on', 'shown', NOT starts_with(key, 'unsign:'))
    WHEN 'answer' THEN jsonb_strip_nulls(coalesce(memo, '{}')) || jsonb_build_object('answer', answer_id)
    WHEN 'lapse' THEN jsonb_build_object('verified', subject, 'verified_at', substring(key FROM '[^:]*$'))
    WHEN 'conflict' THEN memo
    WHEN 'quiz_question' THEN (memo - 'quiz') || jsonb_build_object('question', memo -> 'quiz')
    WHEN 'quiz_mark' THEN (memo - 'quiz' - 'mark') || jsonb_build_object('question', memo -> 'quiz')
    WHEN 'offer' THEN jsonb_build_object(
        'shared', memo, 'may_publish', coalesce(card -> 'buttons' @> '[{"action": "add_company"}]', false)
    )
    WHEN 'card' THEN CASE WHEN card IS NULL THEN '{}' ELSE jsonb_build_object('card', card) END
    ELSE jsonb_build_object('answer', subject)
END;

UPDATE outbox SET address = address || '{"route": "here", "working_on": null}' WHERE kind = 'typing';
UPDATE outbox SET address = address || '{"route": "ephemeral"}' WHERE address ->> 'route' = 'whisper';

ALTER TABLE outbox DROP card, DROP memo, DROP topic;

-- A waiting question says in one field how it came to be asked.
UPDATE inbox SET request = (request - '{tentative,privately,again,hint,referred,notice,replaces}'::text[])
    || jsonb_build_object('mode', CASE
        WHEN request ->> 'notice' = 'late' THEN jsonb_build_object('kind', 'late', 'replaces', request -> 'replaces')
        WHEN request ->> 'notice' = 'correction' THEN '{"kind": "correction"}'
        WHEN request ->> 'privately' = 'true' THEN jsonb_build_object('kind', 'privately', 'repeated', request -> 'again')
        WHEN request ->> 'again' = 'true'
            THEN jsonb_build_object('kind', 'search_again', 'hint', request -> 'hint', 'referred', request -> 'referred')
        WHEN request ->> 'tentative' = 'true' THEN '{"kind": "overheard"}'
        ELSE '{"kind": "addressed"}'
    END)
WHERE request ->> 'kind' = 'question';
