import * as common from '@grafana/grafana-foundation-sdk/common';
import * as grafana from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder } from '@grafana/grafana-foundation-sdk/prometheus';
import { PanelBuilder as StatBuilder } from '@grafana/grafana-foundation-sdk/stat';
import { PanelBuilder as ChartBuilder } from '@grafana/grafana-foundation-sdk/timeseries';
import type { Query } from './queries.ts';

// biome-ignore lint/suspicious/noTemplateCurlyInString: Grafana fills this in.
const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };
const GRID_WIDTH = 24;

/** Grafana's name for a unit. */
type Unit = 's' | 'short' | 'cps' | 'percentunit' | 'bytes';
export type Panel = StatBuilder | ChartBuilder;

/** A stat shows the last value in the time range, so it outlasts the run. */
export function stat(title: string, description: string, expr: string): Panel {
  return new StatBuilder()
    .height(4)
    .colorMode(common.BigValueColorMode.None)
    .graphMode(common.BigValueGraphMode.None)
    .noValue('not known')
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']))
    .title(title)
    .description(description)
    .unit('short')
    .targets([targetOf({ expr, legend: title }, 0)]);
}

export function chart(title: string, description: string, unit: Unit, queries: readonly Query[]): Panel {
  return new ChartBuilder()
    .height(8)
    .min(0)
    .fillOpacity(8)
    .legend(new common.VizLegendOptionsBuilder().showLegend(true).placement(common.LegendPlacement.Bottom))
    .tooltip(new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi))
    .title(title)
    .description(description)
    .unit(unit)
    .targets(queries.map(targetOf));
}

function targetOf({ expr, legend }: Query, index: number): DataqueryBuilder {
  return new DataqueryBuilder()
    .refId(String.fromCharCode(65 + index))
    .expr(expr)
    .legendFormat(legend)
    .range();
}

/** The dashboard offers a choice of the runs that have a series which `selector` finds. */
export function buildDashboard(
  uid: string,
  title: string,
  selector: string,
  rows: Record<string, Panel[]>,
): grafana.Dashboard {
  const dashboard = new grafana.DashboardBuilder(title)
    .uid(uid)
    .tags(['grandstand'])
    .refresh('5s')
    .time({ from: 'now-5m', to: 'now' })
    .tooltip(grafana.DashboardCursorSync.Crosshair)
    .withVariable(new grafana.DatasourceVariableBuilder('datasource').label('Data source').type('prometheus'))
    .withVariable(
      new grafana.QueryVariableBuilder('run')
        .label('Run')
        .datasource(DATASOURCE)
        .query(`label_values(${selector}, run_id)`)
        .refresh(grafana.VariableRefresh.OnTimeRangeChanged)
        .includeAll(true)
        .allValue('.*'),
    );
  let id = 0;
  for (const [title, panels] of Object.entries(rows)) {
    dashboard.withRow(new grafana.RowBuilder(title).id(++id));
    const span = GRID_WIDTH / panels.length;
    for (const panel of panels) dashboard.withPanel(panel.id(++id).span(span).datasource(DATASOURCE));
  }
  return dashboard.build();
}
