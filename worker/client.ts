import { Client, Connection } from '@temporalio/client';
import { messageOf, SetupError } from '../campaign/errors.ts';
import { externalTemporal, temporalSettings } from './connection.ts';

/** The local server is known to be ours and running. Another one is checked here, before work depends on it. */
export async function connectTemporal(home: string): Promise<Client> {
  const { connectionOptions, namespace } = temporalSettings(home);
  const connection = Connection.lazy({ ...connectionOptions, connectTimeout: '5s' });
  if (externalTemporal(home)) {
    try {
      await connection.ensureConnected();
      await connection.withDeadline(Date.now() + 10_000, () =>
        connection.workflowService.describeNamespace({ namespace }),
      );
    } catch (error) {
      await connection.close();
      throw new SetupError(
        `Can't use namespace ${namespace} of the Temporal server at ${connectionOptions.address}: ` +
          `${messageOf(error)}. Check the TEMPORAL_* settings, or unset them to use a local server.`,
      );
    }
  }
  return new Client({ connection, namespace });
}
