// Usage: run_sql.mjs DATABASE SCRIPT
// As run_sql.c, through the npm package.
import assert from 'node:assert';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { getLoadablePath, load } from 'sqlite-mview';

const require = createRequire(import.meta.url);
const Database = require('better-sqlite3');
const db = new Database(process.argv[2]);
assert.throws(() => load(process.argv[2]), /mview: load\(\) takes an open database/);
assert(path.isAbsolute(getLoadablePath()));
load(db);
require('sqlite-mview').load(db);
assert.equal(
  db.prepare('SELECT mview_version()').pluck().get(),
  require('sqlite-mview/package.json').version,
);

for (const sql of fs.readFileSync(process.argv[3], 'utf8').trimEnd().split(';\n')) {
  const statement = db.prepare(sql);
  if (statement.reader) statement.pluck().all().forEach((value) => console.log(value));
  else statement.run();
}
db.close();
