-- Conversations get a database and a role of their own, so that the gateway cannot reach flags or tokens.
\getenv password SESSIONS_PASSWORD
CREATE ROLE sessions LOGIN PASSWORD :'password';
CREATE DATABASE sessions OWNER sessions;
REVOKE CONNECT ON DATABASE transom FROM PUBLIC;
