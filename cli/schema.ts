import { Argument } from 'commander';
import { z } from 'zod';
import { reportSchema } from '../analysis/report-schema.ts';
import { campaignJsonSchema } from '../campaign/spec.ts';
import { print, type Define } from './command.ts';

const define: Define = (command) => {
  command
    .addArgument(new Argument('[of]', 'which schema').choices(['campaign', 'report']).default('campaign'))
    .action((of: string) => {
      print(JSON.stringify(of === 'report' ? z.toJSONSchema(reportSchema) : campaignJsonSchema(), null, 2));
    });
};
export default define;
