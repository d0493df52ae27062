/** An open database that can load extensions, such as one of better-sqlite3. */
export interface Database {
  loadExtension(path: string): unknown;
}

/** The absolute path of the loadable extension. */
export function getLoadablePath(): string;

/** Adds mview to a connection. Calling it again does nothing. */
export function load(db: Database): void;
