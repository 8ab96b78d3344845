-- These questions were stored without a check that their team is public, so none may be taken for a public one.
UPDATE answers SET private = true WHERE starts_with(conversation, 'teams:') AND NOT private;
