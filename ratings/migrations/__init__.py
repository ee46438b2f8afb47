from ratings.jobs import alias_for_migrations

alias_for_migrations()
