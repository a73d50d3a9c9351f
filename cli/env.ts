import { delimiter, dirname } from 'node:path';
import { openHome } from '../activities/host/home.ts';
import { externalTemporal, temporalSettings } from '../worker/connection.ts';
import { withControl } from '../worker/lifecycle.ts';
import { databaseUrlOf, dataVersion, usesLocalPostgres } from '../worker/postgres.ts';
import { ensurePostgres, ensureTemporal, findPostgres, findTemporal } from '../worker/programs.ts';
import { settlePort } from '../worker/temporal.ts';
import { shellQuote } from '../campaign/text.ts';
import { print, type Define } from './command.ts';

const define: Define = (command) =>
  command.action(async () => {
    const home = openHome();
    // Nothing is installed for the sake of an external service.
    const postgres = usesLocalPostgres(home) ? await ensurePostgres(dataVersion(home)) : findPostgres(null);
    const temporal = externalTemporal(home) ? findTemporal() : await ensureTemporal();
    if (!externalTemporal(home)) await withControl(home, () => settlePort(home));

    // Last, so that they hide none of the user's programs: a conda prefix has an openssl too.
    const path = [...(process.env.PATH ?? '').split(delimiter), postgres, temporal && dirname(temporal)];
    const variables = {
      DATABASE_URL: databaseUrlOf(home),
      TEMPORAL_ADDRESS: temporalSettings(home).connectionOptions.address,
      PATH: [...new Set(path.filter(Boolean))].join(delimiter),
    };
    for (const [name, value] of Object.entries(variables)) {
      print(`export ${name}=${shellQuote(value)}`);
    }
  });

export default define;
