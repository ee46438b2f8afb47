"""Running a site: configuration, the launcher, monitoring and backups."""
