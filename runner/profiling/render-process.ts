/** clinic's visualisers take much memory and may throw from a callback, so they get a process of their own. */
import { type Recording, TOOLS, type ToolName } from './tools.ts';

export interface RenderJob extends Recording {
  readonly tool: ToolName;
  readonly htmlFile: string;
  readonly elapsedSeconds: number;
}

const job: RenderJob = JSON.parse(process.argv[2] ?? '');
await TOOLS[job.tool].render(job, job.htmlFile, job.elapsedSeconds);
process.exit();
