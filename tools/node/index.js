'use strict';

const fs = require('node:fs');
const path = require('node:path');

function getLoadablePath() {
  const file = path.join(__dirname, '..', '..', 'build', 'payload', 'mview.so');
  if (!fs.existsSync(file)) {
    throw new Error(
      `mview: ${file} is missing; install sqlite-mview again without --ignore-scripts, ` +
        'and keep it out of bundles',
    );
  }
  return file;
}

function load(db) {
  if (typeof db?.loadExtension !== 'function') {
    throw new TypeError('mview: load() takes an open database that has a loadExtension() method');
  }
  db.loadExtension(getLoadablePath());
}

module.exports = { getLoadablePath, load };
