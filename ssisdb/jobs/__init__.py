"""SQL Server Agent's jobs and schedules, and dtexec's command line."""
