import Database from 'better-sqlite3';
import { getLoadablePath, load } from 'sqlite-mview';

load(new Database(':memory:'));
export const file: string = getLoadablePath();
// @ts-expect-error: a path is no database
load('shop.db');
